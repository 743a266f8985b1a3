:- encoding(utf8).
:- use_module(library(plunit)).
:- use_module('../../prolog/planlog/policy/policy').
:- use_module('../../prolog/planlog/policy/paths').
:- use_module('../../prolog/planlog/policy/reach').

:- begin_tests(policy).

test(canonical,
     [forall(member(Written-Path, ["./a//b/"-"a/b", ""-".", "a/.."-".", "a/../../b"-"../b", "//a"-"/a"]))]) :-
    canonical(Written, Path).

glob_case(path, "*.pem", "a/b/.c.pem", true).
glob_case(path, "*.pem", "a.pem/b", false).
glob_case(path, "./*.md", "docs/a.md", false).
glob_case(path, "src/*", "src/a/b", false).
glob_case(path, "src/**/*.py", "src/a.py", true).
glob_case(path, "src/**/*.py", "src/a/b/c.py", true).
glob_case(path, "build/", "a/build/b", true).
glob_case(path, "a?[0-9][!x].{c,h}", "aé1y.h", true).
glob_case(path, "a?[0-9][!x].{c,h}", "ab1x.h", false).
glob_case(path, "{a,{b,c}d}", "cd", true).
glob_case(path, "[a", "[a", true).
glob_case(text, "[[]*] rm *", "[cwd=a/b] rm c/d", true).
glob_case(text, "*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false).

test(glob, [forall(glob_case(Kind, Pattern, Text, Expected)), true(Found == Expected)]) :-
    glob_matcher(Kind, Pattern, Matcher),
    ( matches(Matcher, Text) -> Found = true ; Found = false ).

chain_words(Count, Direction, Words) :-
    findall([Before], ( between(2, Count, Step), succ(Before, Step) ), Lists),
    Earlier =.. [edges, []|Lists],
    ( Direction == earlier -> Edges = Earlier ; reversed(Earlier, Edges) ),
    closure(Direction, Edges, Rows),
    term_size(Rows, Words).

test(a_chain_takes_linear_memory, [forall(member(Direction, [earlier, later])), true(Large < 11 * Small)]) :-
    chain_words(1000, Direction, Small),
    chain_words(10000, Direction, Large).

test(members_of_a_wide_set, all(Step == [5000, 64, 63, 1])) :-
    Bits is (1 << 5000) + (1 << 64) + (1 << 63) + 2,
    bit_member(Step, Bits).

test(nothing_is_left_behind,
     [forall(member(Text, ["issue(s1).", "deny(_, x) :- a. a :- a."])), true(After == Before)]) :-
    state(Before),
    policy_program(Text, Policy),
    Step = step{id: "s1", op: "edit", effects: ["edit"-"a"], reads: ["a"], writes: ["a"], requires: [], sources: []},
    catch(program_ruling(Policy, [Step], _), policy_faults(_), true),
    state(After).

state(Limit-Clauses) :-
    current_prolog_flag(stack_limit, Limit),
    findall(Goal, ( member(Goal, [ planlog_policy_facts:step(_, _, _), planlog_policy_facts:effect(_, _, _, _),
                                   planlog_policy_facts:reads(_, _), planlog_policy_facts:writes(_, _),
                                   planlog_policy_solver:helper(_, _, _) ]),
                    call(Goal) ),
            Clauses).

test(a_hosts_operators_do_not_count, [setup(op(700, xfx, user:is_in)), cleanup(op(0, xfx, user:is_in)),
                                      throws(policy_faults([_]))]) :-
    policy_program("a(x is_in y).", _).

:- end_tests(policy).
