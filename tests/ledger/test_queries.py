"""What a run and a status ask of the ledger does not grow with its history. bench/ledger.py times it."""

from planlog._ledger import sqlite

STANDING = "tool(tick, standing, 0)."


def test_the_work_of_sqlite_does_not_grow_with_the_ledger(project, monkeypatch):
    def counting_open(path):
        connection = real_open(path)
        connection.set_progress_handler(lambda: instructions.append(1), 1)
        return connection

    def work(number):
        operator.release(reviewed := f"tool(tick, reviewed, {number}).")
        with monkeypatch.context() as patch:
            patch.setattr(sqlite, "_open", counting_open)
            instructions.clear()
            assert workspace.run(reviewed, key=str(number)).passed
            assert workspace.run(STANDING).passed and workspace.status().passed
            assert workspace.run(f"tool(tick, held, {number}).").to_json() and workspace.status().to_json()
            assert len(operator.runs(limit=2)) == len(operator.runs(limit=2, everywhere=True)) == 2
        return len(instructions)

    monkeypatch.setattr("planlog._engine.cautions._RECENT_RELEASES", 2)
    monkeypatch.setattr("planlog._engine.explain._COMPARED_RELEASES", 2)
    real_open, instructions = sqlite._open, []
    operator, workspace = project.operator(), project.workspace(tools={"tick": lambda *_: None})
    operator.release_pair("tick", "standing")
    counts = [work(number) for number in range(10)]
    assert 0 < counts[-1] <= counts[1] + 8
