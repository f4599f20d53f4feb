import json

import pytest

from tests.agent_tasks import TASKS
from tests.agent_tasks.task import attempt, species


@pytest.mark.parametrize("number", TASKS)
def test_a_task_fails_untouched_and_passes_by_its_shortest_solution(number, new_club, tmp_path):
    with attempt(TASKS[number], new_club("ours"), tmp_path / "task") as tried:
        assert tried.faults(tried.task.words)
        answer = json.dumps(tried.run(tried.task.solution))
        assert tried.faults(answer) == [], answer


def test_a_change_to_an_unrelated_species_fails_a_task(new_club, tmp_path):
    with attempt(TASKS["1"], new_club("ours"), tmp_path / "task") as tried:
        answers = tried.run([*tried.task.solution, species("update", group_id=1, base_points=99)])
        assert tried.faults(json.dumps(answers)) == ["The unrelated species [1] changed."]
