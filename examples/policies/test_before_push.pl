% A push must follow a passing test run, and that run must follow every change in the plan, a commit too.
% A failed test blocks the steps that depend on it, so the order is all that the rules need to ask for.

test_command("pytest -q").

deny(S, "test after the last change, before you push") :-
    effect(S, sync_remote, Target), prefix("push ", Target), \+ tested(S).

deny(S, "push with sync_remote: a command that reaches the network could push untested work") :-
    effect(S, run, Command), glob("[[]*{network,unconfined}*] *", Command).

deny(S, "a hook runs outside the sandbox and could push untested work") :-
    effect(S, sync_remote, Target), prefix("[hooks] ", Target).

tested(S) :-
    after(S, T), effect(T, run, Command), test_command(Command),
    \+ (step(C, _), changes(C), \+ after(T, C)).

changes(S) :- step(S, Op), member(Op, [edit, create, delete, delegate, tool]).
changes(S) :- effect(S, run, Command), \+ test_command(Command).
changes(S) :- effect(S, sync_remote, Target), prefix("pull ", Target).

accepts("edit('app.py', 'x'). run([git, commit, '-am', fix]). run([pytest, '-q']). sync_remote(push(origin, main)).").
accepts("edit('app.py', 'x'). sync_remote(fetch(origin)).").

rejects("sync_remote(push(origin, main)). run([pytest, '-q']).", "test after").
rejects("sync_remote(op(push(origin, main), [hooks])).", "a hook").
rejects("run([pytest, '-q']). edit('app.py', 'x'). sync_remote(push(origin, main)).", "test after").
rejects("run([pytest, '-q']). run([ruff, format]). sync_remote(push(origin, main)).", "test after").
rejects("run([pytest, '-q']). sync_remote(pull(origin, main)). sync_remote(push(origin, main)).", "test after").
rejects("run([pytest, '-q', '--collect-only']). sync_remote(push(origin, main)).", "test after").
rejects("run(command([git, push], [network])).", "push with sync_remote").
% Nothing makes the test wait for the edit.
rejects("plan_graph(steps([step(e, edit, edit('app.py', 'x'), e), step(t, run, run([pytest, '-q']), t),
                           step(p, sync_remote, sync_remote(push(origin, main)), p)]),
                    depends_on([depends_on(p, [e, t])])).", "test after").
