:- module(planlog_policy_ordering, [ordered/4, with_variables/3]).
:- encoding(utf8).

/** <module> A cheap order for the goals of a rule

`flows(R, S), reads(R, P), secret(P)` as written lists every pair of steps first. Facts mean the same in any order, and
so does a goal whose inputs facts have already given. Among such goals, `after` and `flows` wait until one end is
known and all else about that end has been asked. Any other goal stays where it is, and nothing moves past it.
*/

:- use_module(library(lists), [append/3, member/2, select/3]).
:- use_module(library(ordsets), [ord_disjoint/2, ord_intersection/3, ord_subset/2, ord_union/3]).

%!  ordered(+Place, +Body:list, +Seen:ordset, -Ordered:list) is det.
%
%   Place is `query` or `helper`. In a helper, calls of helpers stay put: the goals before one may be what ends its
%   recursion. Seen holds the variables that may have a value already.

ordered(Place, Body, Seen, Ordered) :-
    ordered(Body, Place, Seen, [], Ordered).

ordered([], _, _, _, []).
ordered([Goal|Goals], Place, Seen, Found, Ordered) :-
    movable([Goal|Goals], Place, Seen, Found, Stretch, Later),
    (   Stretch == []
    ->  Placed = [Goal], Rest = Goals
    ;   arranged(Stretch, Seen, Found, Placed), Rest = Later
    ),
    with_variables(Placed, Seen, NowSeen),
    with_facts(Placed, Found, NowFound),
    nested(Placed, Place, Seen, Done),
    append(Done, More, Ordered),
    ordered(Rest, Place, NowSeen, NowFound, More).

nested([], _, _, []).
nested([Goal|Goals], Place, Seen, [Done|Rest]) :-
    (   Goal = not(Body)
    ->  ordered(Place, Body, Seen, Ordered), Done = not(Ordered)
    ;   Goal = count(Item, Body, Number)
    ->  ordered(Place, Body, Seen, Ordered), Done = count(Item, Ordered, Number)
    ;   Goal = or(Left, Right)
    ->  ordered(Place, Left, Seen, Either), ordered(Place, Right, Seen, Or), Done = or(Either, Or)
    ;   Done = Goal
    ),
    with_variables(Goal, Seen, Now),
    nested(Goals, Place, Now, Rest).

%   movable(+Body, +Place, +Seen, +Found, -Stretch, -Later): Stretch holds Inputs-Goal. Facts have given Found values.

movable([Goal|Goals], Place, Seen, Found, [Inputs-Goal|Stretch], Later) :-
    inputs(Goal, Place, Seen, Inputs),
    ord_subset(Inputs, Found),
    !,
    with_variables(Goal, Seen, NowSeen),
    with_facts([Goal], Found, NowFound),
    movable(Goals, Place, NowSeen, NowFound, Stretch, Later).
movable(Later, _, _, _, [], Later).

inputs(fact(_), _, _, []) :-
    !.
inputs(Goal, Place, Seen, Inputs) :-
    Goal \= count(_, _, _),
    ( Place == query -> true ; \+ calls_helper(Goal) ),
    with_variables(Goal, [], All),
    ( Goal = not(_) -> ord_intersection(All, Seen, Inputs) ; Inputs = All ).

calls_helper(helper(_)).
calls_helper(not(Body)) :-
    member(Goal, Body),
    calls_helper(Goal).
calls_helper(count(_, Body, _)) :-
    calls_helper(not(Body)).
calls_helper(or(Either, Or)) :-
    ( calls_helper(not(Either)) ; calls_helper(not(Or)) ).

arranged([], _, _, []).
arranged([First|Others], Seen, Found, [Goal|Goals]) :-
    once(( between(1, 4, Rank),
           select(Inputs-Goal, [First|Others], Rest),
           ord_subset(Inputs, Found),
           rank(Goal, Seen, Rank)
         )),
    with_variables(Goal, Seen, NowSeen),
    with_facts([Goal], Found, NowFound),
    arranged(Rest, NowSeen, NowFound, Goals).

rank(Goal, Seen, Rank) :-
    with_variables(Goal, [], Variables),
    (   ( Goal \= fact(_) ; ord_subset(Variables, Seen) )
    ->  Rank = 1
    ;   ( Goal = fact(after(_, _)) ; Goal = fact(flows(_, _)) )
    ->  ( ord_disjoint(Variables, Seen) -> Rank = 4 ; Rank = 2 )
    ;   ( ord_disjoint(Variables, Seen) -> Rank = 3 ; Rank = 1 )
    ).

with_facts([], Found, Found).
with_facts([Goal|Goals], Before, After) :-
    ( Goal = fact(_) -> with_variables(Goal, Before, Middle) ; Middle = Before ),
    with_facts(Goals, Middle, After).

%!  with_variables(+Term, +Before:ordset, -After:ordset) is det.

with_variables(Term, Before, After) :-
    term_variables(Term, Variables),
    sort(Variables, Set),
    ord_union(Before, Set, After).
