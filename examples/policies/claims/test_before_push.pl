% What ../test_before_push.pl claims of a plan that has not run yet, said another way. `planlog explore` should find no
% plan that it lets through. Whether the tests saw the very files that are sent is known only when the push is due.

deny(S, "the push does not wait for the tests") :-
    effect(S, sync_remote, Target), glob("*push *", Target), \+ (after(S, Test), effect(Test, run, "pytest -q")).
deny(S, "git can reach a remote by itself") :-
    words(S, [git, push|_]), ( option(S, network) ; option(S, write, '/srv/app.git') ).
