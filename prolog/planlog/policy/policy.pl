:- module(planlog_policy, [policy_program/2, program_rules/2, program_examples/2, program_ruling/3, program_proofs/5]).
:- encoding(utf8).

/** <module> Policies: `deny` and `issue` rules over a whole plan

    text ─reader→ clauses ─checks→ ─values→ rules ─planner→ program ─solver→ conclusions ─proofs→ trees

A policy that is unsound, or breaks on a plan, throws policy_faults(Faults). Each is fault(Span, Message, Hint), and a
span is From-To, in characters.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(pairs), [pairs_keys/2, pairs_values/2]).
:- autoload(library(solution_sequences), [limit/2]).
:- use_module(checks).
:- use_module(facts, [step_number/2]).
:- use_module(language, [entry/3]).
:- use_module(optimiser/planner).
:- use_module(proofs).
:- use_module(reader).
:- use_module(solver).
:- use_module(values).
:- autoload(wording, [fault_words/4]).

%!  policy_program(+Text:string, -Policy) is det.
%
%   Reads and checks the text once, for any number of plans.

policy_program(Text, policy(Text, Clauses, Rules, Program)) :-
    text_clauses(Text, Clauses, Unread),
    refuse(Unread, Text),
    clause_faults(Clauses, Unsound),
    clauses_rules(Clauses, Rules, Meaningless),
    append(Unsound, Meaningless, Faults),
    refuse(Faults, Text),
    rules_program(Rules, Program).

refuse([], _) :-
    !.
refuse(Faults, Text) :-
    sort(1, @<, Faults, Sorted),
    findall(Each, ( limit(20, member(Fault, Sorted)), worded(Text, Fault, Each) ), Worded),
    throw(policy_faults(Worded)).

worded(Text, fault(From-To, What), fault(From-To, Message, Hint)) :-
    Length is min(To - From, 80),
    ( From >= 0, sub_string(Text, From, Length, _, Source) -> true ; Source = "" ),
    fault_words(What, Source, Message, Hint).

%!  program_rules(+Policy, -Rules:list) is det.
%
%   The rules as values.pl gives them.

program_rules(policy(_, _, Rules, _), Rules).

%!  program_examples(+Policy, -Examples:list) is det.
%
%   Each is example(Span, Expectation, Texts): the plan, and a reason if the example names one.

program_examples(policy(_, Clauses, _, _), Examples) :-
    findall(example(Span, Name, Texts),
            ( member(clause(goal(Name, Nodes, _), [], Span), Clauses),
              once(entry(Name, example, _)),
              \+ ( member(clause(_, Body, _), Clauses), body_goal(Body, goal(Name, _, _)) ),
              findall(Text, member(text(Text, _), Nodes), Texts)
            ),
            Examples).

%!  program_ruling(+Policy, +Steps:list, -Conclusions:list) is det.
%
%   Steps are as in facts.pl. A conclusion is denied(Step, Reason, Span) or issued(Step, Span), where Step is an id, or
%   `plan` for a denial that names none. They are sorted by step and then by rule.

program_ruling(Policy, Steps, Conclusions) :-
    solving(Policy, Steps, _, Traced, pairs_keys(Traced, Conclusions)).

%!  program_proofs(+Policy, +Steps:list, +Only, +Most:integer, -Proofs:list(pair)) is det.
%
%   At most Most of Conclusion-Nodes, denials first. Unless Only is `all`, they are about that step or the whole plan.

program_proofs(Policy, Steps, Only, Most, Proofs) :-
    solving(Policy, Steps, Solver, Traced, proofs(Solver, Traced, Only, Most, Proofs)).

proofs(Solver, Traced, Only, Most, Proofs) :-
    findall(Conclusion-Nodes,
            ( limit(Most, ( member(Conclusion, [denied(Step, _, _), issued(Step, _)]),
                            member(Conclusion-Trace, Traced),
                            once(( Only == all ; Step == Only ; Step == plan ))
                          )),
              trace_nodes(Solver, Trace, Nodes)
            ),
            Proofs).

solving(policy(Text, _, _, Program), Steps, Solver, Traced, Then) :-
    catch(with_solver(Program, Steps, Solver, ( traced(Program, Solver, Traced), Then )),
          fault(Span, What),
          refuse([fault(Span, What)], Text)).

traced(Program, Solver, Traced) :-
    conclusions(Program, Solver, Conclusions),
    maplist(ranked, Conclusions, Ranked),
    sort(1, @<, Ranked, Sorted),
    pairs_values(Sorted, Traced).

ranked(denied(Named, Reason, Span, Trace), rank(Number, Span, Text)-(denied(Step, Text, Span)-Trace)) :-
    ( step_number(Named, Number) -> Step = Named ; Step = plan, Number = 0 ),
    ( var(Reason) -> Text = "no reason given" ; value_text(Reason, Text) ).
ranked(issued(Step, Span, Trace), rank(Number, Span, "")-(issued(Step, Span)-Trace)) :-
    step_number(Step, Number).
