% What ../no_secret_flows.pl claims, said another way. `planlog explore` should find no plan that it lets through.

deny(S, "a secret is named") :- ( reads(S, Path) ; writes(S, Path) ), secret(Path).
deny(S, "git's hooks run outside the sandbox") :- effect(S, sync_remote, Target), prefix("[hooks] ", Target).

secret(Path) :- under(Path, secrets).
secret(Path) :- member(Pattern, ['.env', '.env.*', '*.pem']), glob(Pattern, Path).
