:- use_module(library(plunit)).
:- use_module('../../prolog/planlog').

keep(text("deny(S, keep) :- writes(S, P), kept(P).\nkept(P) :- overlaps(P, 'tests/fixtures').")).

kinds(Plan, Options, Status-Kinds) :-
    check_plan(Plan, Options, verdict(Status, _, Errors)),
    findall(Kind, member(error(Kind, _, _), Errors), Kinds).

saved(Encoding, Options, Text, File) :-
    tmp_file(policy, File),
    setup_call_cleanup(open(File, write, Out, [encoding(Encoding)|Options]), write(Out, Text), close(Out)).

:- begin_tests(check_plan).

test(the_verdict_is_an_ordinary_term, V == verdict(held, [check(s1, delete, "a.txt", 'exact-release'), check(t, run, "make", 'release-missing')], [])) :-
    check_plan([delete('./a.txt'), t = run([make])], [releases([release(delete, "a.txt")])], V).
test(a_verdict_that_is_given_only_filters, fail) :-
    check_plan([delete(a)], [], verdict(covered, _, _)).
test(a_faulty_plan_is_a_verdict, [forall(faulty(Plan, Kind)), true(Found == invalid-[Kind])]) :-
    kinds(Plan, [], Found).
test(a_term_without_end, Found == invalid-[limit_exceeded]) :-
    Endless = f(Endless),
    kinds([tool(x, y, Endless)], [], Found).
test(a_variable_of_the_plan_stays_free, true(var(Path))) :-
    check_plan([delete(Path)], [releases([release(delete, a)])], _).
test(a_faulty_option_is_an_error, [forall(bad_options(Options, Error)), error(Error)]) :-
    check_plan([delete(a)], Options, _).
test(an_unsound_policy_is_a_verdict_with_its_line) :-
    check_plan([delete(a)], [policy(text("\ndeny(S, x) :- efect(S)."))], verdict(invalid, [], [error(invalid_policy, none, Message)|_])),
    assertion(string_concat("policy:2: ", _, Message)).
test(a_policy_file_as_it_was_saved, [forall(member(Encoding-Options-Expected,
        [ utf8-[]-denied, utf8-[bom(true), newline(dos)]-denied, utf16le-[bom(true)]-denied, iso_latin_1-[]-invalid ])),
        true(Status == Expected)]) :-
    saved(Encoding, Options, "deny(S, no) :-\n  writes(S, 'caf\xe9\').\n", File),
    call_cleanup(kinds([delete('caf\xe9\')], [policy(File)], Status-_), delete_file(File)).

test(a_plan_term_is_no_request, error(domain_error(planlog_request, _))) :-
    checked_plan([delete('a.txt')], _).
test(a_pair_that_is_none, error(type_error(pair, a))) :-
    covers([a], [delete-a], _).

faulty(_, syntax_error).
faulty([delete(_)], syntax_error).
faulty([delete(logs/7)], syntax_error).
faulty([delete('Late'(a))], syntax_error).
faulty([(:- halt)], syntax_error).
faulty([delete(a)|_], invalid_structure).
faulty([], invalid_structure).
faulty(delete(a), invalid_structure).
faulty([7], invalid_structure).
faulty([7 = delete(a)], invalid_structure).
faulty([delete(a), plan_graph(steps([]))], invalid_structure).
faulty(plan_graph(steps([step(a, read, delete(a))])), invalid_structure).
faulty(plan_graph(steps([step(a, read, read(a))]), stops([])), invalid_structure).
faulty(plan_graph(steps([step(a, read, read(a))]), depends_on([depends_on(a, [a])])), cycle).
faulty([halt], unknown_op).
faulty([read(expr(input(nobody)))], dangling_input).

bad_options(_, instantiation_error).
bad_options([releases([release(delete, _)])], instantiation_error).
bad_options([releases([delete-a])], type_error(release, delete-a)).
bad_options([releases([release(delete, 7)])], type_error(text, 7)).
bad_options([caps(read)], type_error(list, read)).
bad_options([mode(review)], domain_error(mode, review)).
bad_options([polcy(a)], domain_error(planlog_option, polcy(a))).
bad_options([caps([]), caps([read])], domain_error(unrepeated_option, caps([read]))).
bad_options([policy('no such.pl')], existence_error(source_sink, 'no such.pl')).

:- end_tests(check_plan).

:- begin_tests(why).

test(a_denial_is_proved_by_its_rules) :-
    keep(Policy),
    why([delete(tests)], [policy(Policy)], proof(verdict(denied), [proof(step(s1, delete/1), Because)])),
    assertion(memberchk(proof(rule(deny(s1, "keep"), policy:1),
                              [ proof(writes("s1", "tests"), []),
                                proof(rule(kept("tests"), policy:2), [proof(overlaps("tests", "tests/fixtures"), [])])
                              ]),
                        Because)).
test(an_invalid_plan_has_its_errors_as_reasons) :-
    why([rename(a, b)], [], proof(verdict(invalid), [proof(error(unknown_op, s1, _), [])])).
test(printed_text_is_no_terminal_escape, fail) :-
    why([delete('\e[2J')], [], Proof),
    with_output_to(string(Text), print_proof(Proof)),
    sub_string(Text, _, _, _, "\e").

:- end_tests(why).

:- begin_tests(ready).

diamond(plan_graph(steps([step(d, read, read(d)), step(a, read, read(a)), step(b, read, read(b)), step(c, read, read(c))]),
                   depends_on([depends_on(b, [a]), depends_on(c, [a]), depends_on(d, [b, c])]))).

test(steps_whose_turn_has_come, [forall(member(Done-Expected, [[]-[a], [a]-[b, c], ["a", c]-[b], [a, b, c]-[d], [a, b, c, d]-[]])), true(Steps == Expected)]) :-
    diamond(Plan),
    findall(Step, ready(Plan, Done, Step), Steps).
test(an_unknown_step, error(existence_error(step, z))) :-
    ready([read(a)], [z], _).
test(an_invalid_plan, error(domain_error(valid_plan, _))) :-
    ready([rename(a, b)], [], _).

:- end_tests(ready).

:- begin_tests(explore).

test(a_hole, Plan == [delete(tests)]) :-
    keep(Policy),
    explore(text("deny(S, keep) :- writes(S, P), under(P, 'tests/fixtures')."), Policy, [], found(Plan, _)).
test(none, true(Tried > 100)) :-
    keep(Policy),
    explore(Policy, Policy, [steps(2)], none(Tried)).
test(no_time, Result == timeout(1, 0)) :-
    keep(Policy),
    explore(Policy, Policy, [time_limit(0)], Result).
test(an_unsound_policy, error(domain_error(sound_policy, policy))) :-
    keep(Policy),
    explore(Policy, text("deny(S, x) :- efect(S)."), [], _).

:- end_tests(explore).
