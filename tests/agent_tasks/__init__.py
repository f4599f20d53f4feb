"""Tasks in a volunteer's words, by which to measure how well a model does with only what the server shows."""

from tests.agent_tasks.confirming_set import CONFIRMING_SET
from tests.agent_tasks.first_set import FIRST_SET

TASKS = {str(number): task for number, task in enumerate([*FIRST_SET, *CONFIRMING_SET], 1)}
