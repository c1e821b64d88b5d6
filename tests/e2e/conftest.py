from support.probes import plug, wire  # noqa: F401
