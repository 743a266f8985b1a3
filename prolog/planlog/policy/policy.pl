:- module(planlog_policy,
          [ policy_program/2, program_rules/2, program_examples/2, program_texts/2, program_hides/2, program_asks/2,
            program_warnings/2, program_ruling/3, program_proofs/5, plan_ruling/4
          ]).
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
:- use_module(doubts).
:- use_module(facts, [forget_facts/0, stated/2, step_number/2, step_owner/2]).
:- use_module(language, [entry/3, goal_class/2]).
:- use_module(optimiser/planner).
:- use_module(proofs).
:- use_module(reader).
:- use_module(solver).
:- use_module(values).
:- autoload(wording, [fault_words/4]).

%!  policy_program(+Text:string, -Policy) is det.
%
%   Reads and checks the text once, for any number of plans.

policy_program(Text, policy{text: Text, clauses: Clauses, rules: Rules, texts: Texts, program: Program}) :-
    text_clauses(Text, Clauses, Unread),
    refuse(Unread, Text),
    clause_faults(Clauses, Unsound),
    clauses_rules(Clauses, Rules, Texts, Meaningless),
    append(Unsound, Meaningless, Faults),
    refuse(Faults, Text),
    rules_program(Rules, Program).

refuse([], _) :-
    !.
refuse(Faults, Text) :-
    first_worded(Faults, Text, Worded),
    throw(policy_faults(Worded)).

first_worded(Faults, Text, Worded) :-
    sort(1, @<, Faults, Sorted),
    findall(Each, ( limit(20, member(Fault, Sorted)), worded(Text, Fault, Each) ), Worded).

worded(Text, fault(From-To, What), fault(From-To, Message, Hint)) :-
    Length is min(To - From, 80),
    ( From >= 0, sub_string(Text, From, Length, _, Source) -> true ; Source = "" ),
    fault_words(What, Source, Message, Hint).

%!  program_rules(+Policy, -Rules:list) is det.
%!  program_texts(+Policy, -Texts:list) is det.
%
%   As values.pl gives them.

program_rules(Policy, Rules) :- get_dict(rules, Policy, Rules).
program_texts(Policy, Texts) :- get_dict(texts, Policy, Texts).

%!  program_examples(+Policy, -Examples:list) is det.
%
%   Each is example(Span, Expectation, Texts): the plan, and a reason if the example names one.

program_examples(Policy, Examples) :-
    findall(example(Span, Name, Texts),
            ( member(clause(goal(Name, Nodes, _), [], Span), Policy.clauses),
              once(entry(Name, example, _)),
              \+ calls(Policy, goal(Name, _, _)),
              findall(Text, member(text(Text, _), Nodes), Texts)
            ),
            Examples).

%!  program_hides(+Policy, -Patterns:list(string)) is det.
%
%   What its hide/1 facts name. A policy whose rules call hide/1 has it as a helper, and hides nothing.

program_hides(Policy, Patterns) :-
    (   calls(Policy, goal(hide, [_], _))
    ->  Patterns = []
    ;   findall(Pattern, member(clause(goal(hide, [text(Pattern, _)], _), [], _), Policy.clauses), Patterns)
    ).

%!  program_asks(+Policy, -Names:list(atom)) is det.
%
%   The built-in goals that it uses, so that facts which are dear to find are found only for a policy that asks.

program_asks(Policy, Names) :-
    findall(Name, ( calls(Policy, Goal), goal_class(Goal, _), Goal = goal(Name, _, _) ), Used),
    sort(Used, Names).

calls(Policy, Goal) :-
    member(clause(_, Body, _), Policy.clauses),
    body_goal(Body, Goal).

%!  program_warnings(+Policy, -Warnings:list) is det.
%
%   Each is fault(Span, Message, Hint), for a part that is sound but most likely does not do what was meant.

program_warnings(Policy, Warnings) :-
    findall(Doubt, ( doubt(Policy.clauses, Policy.texts, Doubt) ; idle_text(Policy.rules, Policy.texts, Doubt) ), Doubts),
    first_worded(Doubts, Policy.text, Warnings).

%!  program_ruling(+Policy, +Steps:list, -Conclusions:list) is det.
%
%   Steps are as in facts.pl. A conclusion is denied(Step, Reason, Span) or issued(Step, Span), where Step is an id, or
%   `plan` for a denial that names none. They are sorted by step and then by rule.

program_ruling(Policy, Steps, Conclusions) :-
    call_cleanup(once(( stated(Steps, Plan), plan_ruling(Policy, Plan, all, Conclusions) )), forget_facts).

%!  plan_ruling(+Policy, +Plan, +Scope, -Conclusions:list) is det.
%
%   The same for a plan whose facts are stated, and may have been restated since. Scope is as in solver.pl.

plan_ruling(Policy, Plan, Scope, Conclusions) :-
    solving(Policy, Plan, Scope, _, Traced, pairs_keys(Traced, Conclusions)).

%!  program_proofs(+Policy, +Steps:list, +Only, +Most:integer, -Proofs:list(pair)) is det.
%
%   At most Most of Conclusion-Nodes, denials first. Unless Only is `all`, they are about that step or the whole plan.

program_proofs(Policy, Steps, Only, Most, Proofs) :-
    call_cleanup(once(( stated(Steps, Plan),
                        solving(Policy, Plan, all, Solver, Traced, proofs(Solver, Traced, Only, Most, Proofs))
                      )),
                 forget_facts).

proofs(Solver, Traced, Only, Most, Proofs) :-
    findall(Conclusion-Nodes,
            ( limit(Most, ( member(Conclusion, [denied(Step, _, _), issued(Step, _)]),
                            member(Conclusion-Trace, Traced),
                            once(( Only == all ; Step == Only ; Step == plan ))
                          )),
              ( Conclusion = issued(_, _) -> in_view(Solver, issue, Prover) ; Prover = Solver ),
              trace_nodes(Prover, Trace, Nodes)
            ),
            Proofs).

solving(Policy, Plan, Scope, Solver, Traced, Then) :-
    policy{text: Text, program: Program} :< Policy,
    catch(with_solver(Program, Plan, Solver, ( traced(Program, Solver, Scope, Traced), Then )),
          fault(Span, What),
          refuse([fault(Span, What)], Text)).

traced(Program, Solver, Scope, Traced) :-
    conclusions(Program, Solver, Scope, Conclusions),
    maplist(ranked, Conclusions, Ranked),
    sort(1, @<, Ranked, Sorted),
    pairs_values(Sorted, Traced).

ranked(denied(Named, Reason, Span, Trace), rank(Number, Span, Text)-(denied(Step, Text, Span)-Trace)) :-
    ( step_number(Named, _) -> step_owner(Named, Step), step_number(Step, Number) ; Step = plan, Number = 0 ),
    ( var(Reason) -> Text = "no reason given" ; value_text(Reason, Text) ).
ranked(issued(Step, Span, Trace), rank(Number, Span, "")-(issued(Step, Span)-Trace)) :-
    step_number(Step, Number).
