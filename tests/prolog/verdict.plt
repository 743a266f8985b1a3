:- use_module(library(plunit)).
:- use_module('../../prolog/planlog').
:- use_module('../../prolog/planlog/authority/coverage').
:- use_module('../../prolog/planlog/authority/paths').
:- use_module('../../prolog/planlog/authority/verdict', [case_verdict/2]).

:- begin_tests(routing).

test(thirteen_ops, Count == 13) :-
    aggregate_all(count, op_route(_, _), Count).
test(the_plan_native_set_is_closed, set(Op == [sync_remote/1, run/1, index/1, delete/1])) :-
    plan_native(Op).
test(no_plan_native_op_has_an_expert_or_is_a_tool, fail) :-
    plan_native(Op),
    ( expert_contract(Op, _, _, _) ; direct_tool(Op) ).
test(the_write_expert, set(Op == [edit/2, create/2])) :-
    expert_owned(Op, write).
test(every_op_is_described) :-
    forall(op_arity(Name, _), ( op_summary(Name, _), op_result(Name, _) )).

:- end_tests(routing).

:- begin_tests(capabilities).

test(no_list_grants_everything) :-
    granted("delete", []).
test(an_empty_list_grants_nothing, fail) :-
    granted("delete", [[]]).
test(every_list_must_agree, fail) :-
    granted("delete", [["delete"], ["read"]]).
test(spellings, forall(member(Written, ["delegate", "spawn_agent", "tool(spawn_agent)"]))) :-
    granted("spawn_agent", [[Written]]).

:- end_tests(capabilities).

:- begin_tests(paths).

written(Path, Faults) :-
    path_faults([write(0, Path)], [home("var/home"), policy("rules.pl")], Faults).

test(protected, forall(member(Path, [".", ".git", "a/.GIT/b", "var", "var/home/x", "Rules.pl"]))) :-
    written(Path, [0-protected_path(Path, _)]).
test(neighbours_are_not, forall(member(Path, [".gitignore", "a.git", "var/homes", "var/x", "rules.plan"]))) :-
    written(Path, []).
test(outside) :-
    written("/etc", [0-outside_workspace("/etc")]).

:- end_tests(paths).

:- begin_tests(coverage).

test(exact, Details == ['exact-release', 'release-missing', 'release-missing']) :-
    covers([a-"x", b-y], ["a"-x, a-y, a-'x/'], Details).
test(a_variable_covers_nothing, error(instantiation_error)) :-
    coverage(execute, [effect("a", "x", seen{})], authority(["a"-_], [], 0), _, _).

% A release with the given fields changed, and what is seen of its pair.
detail(Changes, Content, Pins, Last, Detail) :-
    Release = _{scope: ["plan", "s1", "shown", [["file:f", "d1"], ["commit:main", "c1"]], null],
                left: 1, expires: 100, revoked: false, trusted: true}.put(Changes),
    Row = ["r", "a", "x", Release.scope, Release.left, Release.expires, Release.revoked, Release.trusted, 5],
    Seen = [["plan", "s1", Content, Pins, null], false, Last],
    verdict(["execute", false, [], null, [1, null], [null, [], []], [[], [], [], []], [], [["a", "x", Seen]], [], [Row], 50],
            [_, _, [], Found]),
    ( Found = [[Detail|_]] -> true ; Detail = Found ).

pins([["file:f", "d1"], ["commit:main", "c1"]]).

test(lapses, forall(member(Changes-Expected,
                           [ _{}-"exact-release", _{left: 0}-"release-spent", _{expires: 50}-"release-expired",
                             _{revoked: true}-"release-revoked", _{trusted: false}-"release-invalid",
                             _{scope: ["other", "s1", "shown", [], null]}-"release-missing",
                             _{scope: ["plan", "s1", null, [], null]}-"content-unreviewed",
                             _{scope: ["plan", "s1", "else", [], null]}-"release-stale",
                             _{scope: null, left: null}-"exact-release"
                           ]))) :-
    pins(Pins),
    detail(Changes, "shown", Pins, 0, Detail),
    Detail == Expected.
test(a_pin_that_is_gone_is_stale, Detail == "release-stale") :-
    detail(_{}, "shown", [["commit:main", "c1"]], 0, Detail).
test(the_commit_counts_until_the_first_effect, Details == ["release-stale", "exact-release"]) :-
    findall(Detail, ( member(Last, [4, 6]), detail(_{}, "shown", [["file:f", "d1"], ["commit:main", "c2"]], Last, Detail) ),
            Details).

:- end_tests(coverage).

:- begin_tests(outcome).

test(precedence, forall(member(Classes/Gap/Staged-Expected,
                               [ ["misfit", "denied", "invalid"]/missing/false-invalid,
                                 ["misfit", "denied"]/missing/false-denied,
                                 ["misfit"]/missing/false-held,
                                 ["misfit"]/unknown/false-misfit,
                                 []/unknown/false-held,
                                 []/unknown/true-covered,
                                 []/missing/true-held,
                                 ["unheard of"]/none/false-misfit
                               ]))) :-
    outcome("execute", Classes, Gap, Staged, Outcome),
    Outcome == Expected.

:- end_tests(outcome).

:- begin_tests(drafts).

drafted(Case, Verdict) :-
    case_verdict(Case.put(guard, [drafted("/work/app")]), Verdict).

test(the_rule_issues_what_stays_inside, Covers == [issued(draft), issued(draft), issued(draft), unknown]) :-
    drafted(case{effects: [ effect("delete", "a", seen{}), effect("run", "echo network", seen{}),
                            effect("run", "[cwd=sub 'env=A=] network'] make", seen{}), effect("edit", unknown, seen{}) ]},
            verdict(_, [], Covers)).
test(and_nothing_else_whatever_a_policy_issues,
     forall(member(Name-Target, [ "run"-"[network] make", "run"-"[cwd=a network=example.org] make", "publish"-"a",
                                  "run"-"[write=/tmp/out] make", "run"-"[unconfined] make", "run"-"[newer] make" ]))) :-
    Effects = [effect(Name, Target, seen{issuer: policy})],
    drafted(case{effects: Effects}, verdict(held, [], [missing])),
    drafted(case{effects: Effects, vouched: [Name-Target]}, verdict(covered, [], [vouched])).
test(what_would_reach_past_it, forall(member(Op-Unconfined, ["sync_remote"-false, "run"-true]))) :-
    drafted(case{plans: [plan([], 0, [0-op(Op)])], unconfined: Unconfined},
            verdict(invalid, [fault(_, unsupported, 0, _, _)], _)).
test(no_write_over_the_workspace, forall(member(Path, [".", "sub", "/work/app/sub", "/work", "/"]))) :-
    drafted(case{paths: [open(0, Path)]}, verdict(denied, [fault(_, protected_path, 0, _, _)], _)).
test(but_beside_it) :-
    drafted(case{paths: [open(0, "/work/apple")]}, verdict(covered, [], _)).

:- end_tests(drafts).
