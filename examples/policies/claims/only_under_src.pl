% What ../only_under_src.pl claims, said another way. `planlog explore` should find no plan that it lets through.

deny(S, "a file outside src is written") :- writes(S, Path), \+ under(Path, src).
deny(S, "a pull can change any file") :- effect(S, sync_remote, Target), glob("*pull *", Target).
deny(S, "a hook can change any file") :- effect(S, sync_remote, Target), prefix("[hooks] ", Target).
deny(S, "a host's tool can change any file") :- step(S, Op), op_route(Op, host_tool).
deny(S, "the command can write outside the workspace") :- option(S, write, '/opt/app').
