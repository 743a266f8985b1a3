:- module(planlog_policy, [policy_examples/2, policy_ruling/2, policy_proofs/2]).
:- encoding(utf8).

/** <module> Policies: `deny` and `issue` rules over a whole plan

    text ─reader→ clauses ─checks→ ─values→ rules ─planner→ program ─solver→ conclusions ─proofs→ trees

Every answer is [Faults, Result]. A fault is [From, To, Message, Hint], counted in characters, and with a fault the
result is `null`. Each question reads the text anew, so nothing that was not checked can run and nothing is kept.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(checks).
:- use_module(facts, [step_number/2]).
:- use_module(language, [entry/3]).
:- use_module(optimiser/planner).
:- use_module(proofs).
:- use_module(reader).
:- use_module(solver).
:- use_module(values).
:- autoload(wording, [fault_words/4]).

%!  policy_examples(+Text:string, -Answer:list) is det.
%
%   Checks the policy. The result holds [From, Expectation, Plan] for each example, and a reason if it names one.

policy_examples(Text, Answer) :-
    answer(Text, examples, Answer).

%!  policy_ruling(+Request:list, -Answer:list) is det.
%
%   Request is [Text, Steps]. The result holds [Index, From, To, Reason] for each conclusion, by step and then by
%   rule. Reason is `null` for `issue`. Index is -1 for a denial that names no step.

policy_ruling([Text, Steps], Answer) :-
    answer(Text, ruling(Steps), Answer).

%!  policy_proofs(+Request:list, -Answer:list) is det.
%
%   Request is [Text, Steps, Index, Most]. As above, with the proof as a fifth element, for at most Most conclusions,
%   denials first. Unless Index is `null`, they are those about that step or the whole plan.

policy_proofs([Text, Steps, Index, Most], Answer) :-
    answer(Text, proofs(Steps, Index, Most), Answer).

answer(Text, Question, Answer) :-
    catch(( sound_rules(Text, Clauses, Rules), result(Question, Clauses, Rules, Result), Answer = [[], Result] ),
          Ball,
          refusal(Ball, Text, Answer)).

sound_rules(Text, Clauses, Rules) :-
    text_clauses(Text, Clauses, Unread),
    none(Unread),
    clause_faults(Clauses, Unsound),
    clauses_rules(Clauses, Rules, Meaningless),
    append(Unsound, Meaningless, Faults),
    none(Faults).

none(Faults) :-
    ( Faults == [] -> true ; throw(faults(Faults)) ).

refusal(Ball, Text, [Rows, null]) :-
    (   Ball = faults(Faults) -> true
    ;   Ball = fault(_, _) -> Faults = [Ball]
    ;   throw(Ball)
    ),
    sort(1, @<, Faults, Sorted),
    first(20, Sorted, Shown),
    maplist(fault_row(Text), Shown, Rows).

fault_row(Text, fault(From-To, What), [From, To, Message, Hint]) :-
    Length is min(To - From, 80),
    ( From >= 0, sub_string(Text, From, Length, _, Source) -> true ; Source = "" ),
    fault_words(What, Source, Message, Hint).

first(Most, List, Start) :-
    length(List, Length),
    Count is min(Most, Length),
    length(Start, Count),
    append(Start, _, List).

result(examples, Clauses, _, Rows) :-
    findall([From, Expectation|Texts],
            ( member(clause(goal(Name, Nodes, _), [], From-_), Clauses),
              once(entry(Name, example, _)),
              \+ ( member(clause(_, Body, _), Clauses), body_goal(Body, goal(Name, _, _)) ),
              atom_string(Name, Expectation),
              maplist(node_text, Nodes, Texts)
            ),
            Rows).
result(ruling(Steps), _, Rules, Rows) :-
    rules_program(Rules, Program),
    with_solver(Program, Steps, Solver, ( rows(Program, Solver, Pairs), maplist(row, Pairs, Rows) )).
result(proofs(Steps, Only, Most), _, Rules, Rows) :-
    rules_program(Rules, Program),
    with_solver(Program, Steps, Solver,
                ( rows(Program, Solver, Pairs),
                  findall(Row-Trace,
                          ( member(Denies, [true, false]),
                            member(Row-Trace, Pairs),
                            Row = [Index, _, _, Reason],
                            ( Reason == null -> Denies == false ; Denies == true ),
                            once(( Only == null ; Index == Only ; Index < 0 ))
                          ),
                          Wanted),
                  first(Most, Wanted, Shown),
                  maplist(proved_row(Solver), Shown, Rows)
                )).

node_text(text(Text, _), Text).

rows(Program, Solver, Pairs) :-
    conclusions(Program, Solver, Conclusions),
    maplist(conclusion_row, Conclusions, Unsorted),
    sort(1, @<, Unsorted, Pairs).

conclusion_row(denied(Step, Reason, From-To, Trace), [Index, From, To, Text]-Trace) :-
    step_index(Step, Index),
    ( var(Reason) -> Text = "no reason given" ; value_text(Reason, Text) ).
conclusion_row(issued(Step, From-To, Trace), [Index, From, To, null]-Trace) :-
    step_index(Step, Index).

step_index(Step, Index) :-
    ( step_number(Step, Number) -> Index is Number - 1 ; Index = -1 ).

row(Row-_, Row).

proved_row(Solver, Row-Trace, Proved) :-
    trace_nodes(Solver, Trace, Nodes),
    append(Row, [Nodes], Proved).
