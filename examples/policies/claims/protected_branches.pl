% What ../protected_branches.pl claims, said another way. `planlog explore` should find no plan that it lets through.

deny(S, "a protected branch is pushed") :- effect(S, sync_remote, Target), glob("*push * {main,master,release/*}", Target).
deny(S, "git can reach a server") :- words(S, [git, push|_]), ( option(S, network) ; host(S, 'github.com') ).
deny(S, "git can reach a remote that is a folder") :- words(S, [git, push|_]), option(S, write, '/srv/app.git').
