from support.browser import chromium, page  # noqa: F401
from support.home_assistant import assistant  # noqa: F401
from support.probes import plug, wire  # noqa: F401
from support.small_disk import small_disk  # noqa: F401
