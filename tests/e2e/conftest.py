from support.browser import page  # noqa: F401
from support.probes import plug, wire  # noqa: F401
