:- module(planlog_policy_planner, [rules_program/2]).
:- encoding(utf8).

/** <module> The same rules, arranged so that a long plan is not walked once for each of its steps

Four goals are added to those of policy/values.pl. None changes which conclusions hold.

  - among(Step, Links, Key, Filter) stands for neighbouring goals that look for a step. Links are those that tie it
    by `after` or `flows` to a step that is already known; they are answered at once, as sets. Filter holds those
    that depend on nothing but the step, so a step that has failed them is never tried again.
  - closed(Key, Goal) is a negation or a count that depends on nothing, and is answered once.
  - fitting(Matcher, Text, Test) is a test whose pattern is known, and is compiled once.
  - first(Variables, Body), after undecided(Key, Variables), finds one proof for each denial rather than all.
*/

:- use_module(library(apply), [foldl/5]).
:- use_module(library(ordsets), [ord_disjoint/2, ord_intersection/3, ord_memberchk/2, ord_subset/2]).
:- use_module('../paths', [glob_matcher/3]).
:- use_module(locality).
:- use_module(ordering).

%!  rules_program(+Rules:list, -Program) is det.
%
%   Program is program(Rules, Queries, KeyCount). Queries are the `deny` and `issue` rules as planlog asks them. A
%   denial that rests on the facts of its own step alone comes with of(Step, Body), the same rule for a given step.

rules_program(Rules, program(Planned, Queries, Count)) :-
    foldl(planned_rule, Rules, Planned, 0, Used),
    queries(Rules, Rules, Queries, Used, Count).

planned_rule(rule(Span, Head, Body), rule(Span, Head, Planned)) -->
    { with_variables(Head, [], Given), ordered(helper, Body, Given, Ordered) },
    planned(Ordered, Given, Planned).

queries([], _, []) --> [].
queries([Rule|Rules], All, Queries) -->
    (   { Rule = rule(Span, deny(Step, Reason), Body) }
    ->  key(Key),
        { with_variables(Step-Reason, [], InHead),
          with_variables(Body, [], InBody),
          ord_intersection(InHead, InBody, Variables),
          ordered(query, Body, [], Ordered),
          one_proof(Ordered, [], Key, Variables, Pruned),
          Queries = [denial(Span, Step, Reason, Key-Variables, Planned, Local)|Rest]
        },
        planned(Pruned, [], Planned),
        (   { is_local(Step, Body, All) }
        ->  { copy_term(Step-Body, Given-Copy), ordered(query, Copy, [Given], Focused), Local = of(Given, Own) },
            planned(Focused, [Given], Own)
        ;   { Local = none }
        )
    ;   { Rule = rule(_, issue(_), _) }
    ->  planned_rule(Rule, rule(Span, issue(Step), Planned)),
        { Queries = [issuance(Span, Step, Planned)|Rest] }
    ;   { Queries = Rest }
    ),
    queries(Rules, All, Rest).

one_proof(Body, Seen, Key, Variables, Pruned) :-
    (   ord_subset(Variables, Seen)
    ->  Pruned = [undecided(Key, Variables), first(Variables, Body)]
    ;   Body = [Goal|Goals],
        Pruned = [Goal|Rest],
        with_variables(Goal, Seen, Now),
        one_proof(Goals, Now, Key, Variables, Rest)
    ).

key(Key, Used, Key) :-
    succ(Used, Key).

%   planned(+Body, +Seen, -Planned)//: a variable that is not in Seen is certain to have no value yet.

planned([], _, []) --> [].
planned([Goal|Goals], Seen, [Planned|Rest]) -->
    (   { finds_step(Goal, Step),
          var(Step),
          \+ ord_memberchk(Step, Seen),
          search([Goal|Goals], Step, Seen, Links, Filter, Later),
          Links \== []
        }
    ->  key(Key),
        planned(Filter, [Step], PlannedFilter),
        { Planned = among(Step, Links, Key, PlannedFilter) }
    ;   planned_goal(Goal, Seen, Planned),
        { Later = Goals }
    ),
    { with_variables(Planned, Seen, Now) },
    planned(Later, Now, Rest).

planned_goal(not(Body), Seen, Goal) -->
    !,
    planned(Body, Seen, Planned),
    (   { independent(Body, Seen) }
    ->  key(Key),
        { Goal = closed(Key, not(Body, Planned)) }
    ;   { Goal = not(Body, Planned) }
    ).
planned_goal(count(Item, Body, Number), Seen, Goal) -->
    !,
    planned(Body, Seen, Planned),
    (   { independent(Item-Body, Seen) }
    ->  key(Key),
        { Goal = closed(Key, count(Item, Body, Planned, Number)) }
    ;   { Goal = count(Item, Body, Planned, Number) }
    ).
planned_goal(or(Left, Right), Seen, or(Either, Or)) -->
    !,
    planned(Left, Seen, Either),
    planned(Right, Seen, Or).
planned_goal(first(Variables, Body), Seen, first(Variables, Planned)) -->
    !,
    planned(Body, Seen, Planned).
planned_goal(test(Test), _, fitting(Matcher, Text, Test)) -->
    { ( Test = glob(Pattern, Text), Kind = path ; Test = wildcard(Pattern, Text), Kind = text ),
      string(Pattern),
      call_with_inference_limit(glob_matcher(Kind, Pattern, Matcher), 20_000, Result),
      Result \== inference_limit_exceeded
    },
    !.
planned_goal(Goal, _, Goal) --> [].

finds_step(fact(Fact), Step) :-
    (   arg(1, Fact, Step)
    ;   order(Fact, _, _, Step)
    ).

search([Goal|Goals], Step, Seen, [Link|Links], Filter, Later) :-
    link(Goal, Step, Seen, Link),
    !,
    search(Goals, Step, Seen, Links, Filter, Later).
search([Goal|Goals], Step, Seen, Links, [Goal|Filter], Later) :-
    independent(Goal, Seen),
    !,
    search(Goals, Step, Seen, Links, Filter, Later).
search(Later, _, _, [], [], Later).

link(Goal, Step, Seen, link(Sign, Relation-Direction, Known, Check)) :-
    (   Goal = fact(Fact) -> Sign = within, Check = Goal
    ;   Goal = not([fact(Fact)]), Sign = outside, Check = not([fact(Fact)], [fact(Fact)])
    ),
    order(Fact, Relation, First, Second),
    ( Relation == after -> Late = First, Early = Second ; Late = Second, Early = First ),
    (   Early == Step -> Direction = earlier, Known = Late
    ;   Late == Step -> Direction = later, Known = Early
    ),
    ( var(Known) -> ord_memberchk(Known, Seen) ; true ).

order(after(First, Second), after, First, Second).
order(flows(First, Second), flows, First, Second).

independent(Term, Seen) :-
    with_variables(Term, [], Variables),
    ord_disjoint(Variables, Seen).
