import os
import subprocess
import time

from planlog._adapters.process import family


def test_a_shell_is_signalled_before_the_child_that_it_waits_for(tmp_path):
    (tmp_path / "nest").write_text("if [ $1 = 0 ]; then echo ready; sleep 60; else sh nest $(($1 - 1)); fi; touch late")
    marked = {**os.environ, family.MARK: (mark := os.urandom(8).hex())}
    with subprocess.Popen(["sh", "nest", "8"], cwd=tmp_path, env=marked, stdout=subprocess.PIPE) as top:
        assert top.stdout.readline() == b"ready\n"
        while len(members := family.members(mark, None)) < 10:
            time.sleep(0.01)
        parents = [member.ppid() for member in members]
        family.ask_to_end(members)
    assert parents[1:] == [member.pid for member in members[:-1]] and not (tmp_path / "late").exists()
