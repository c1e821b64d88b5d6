"""What Home Assistant is to do to a state or a command on its way.

A template is code that it runs, so no name or other text from a node ever goes into one.
"""

from pagelink_protocol.channels import MAX_TEXT

from ..formats.times_and_ids import format_node_id

# Home Assistant logs a state that its entity cannot hold, and goes on showing the one before.
AN_OPTION = "{{ value if value in this.attributes.options else None }}"
SHORT_TEXT = f"{{{{ value[:{MAX_TEXT}] }}}}"
SHORT_TEXT_OR_EMPTY = f"{{{{ '' if value == 'None' else value[:{MAX_TEXT}] }}}}"


def within(low: float, high: float) -> str:
    return f"{{{{ value if value | is_number and {low} <= value | float <= {high} else None }}}}"


def command(node_id: int) -> str:
    """Its topic names the node too, but by then the name may be another's."""
    return f'{{"node_id": "{format_node_id(node_id)}", "value": {{{{ value | tojson }}}} }}'
