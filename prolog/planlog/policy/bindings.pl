:- module(planlog_policy_bindings, [binding_fault/2]).
:- encoding(utf8).

/** <module> Variables that are used before they have a value

Goals run from left to right, and a negation gives no variable a value. So `\+ tested(S), step(S, sync_remote)` asks
whether any step is tested, and lets an untested push through. Such a rule is refused, also where the negation stands
in a helper.
*/

:- use_module(library(lists), [member/2, nth1/3]).
:- use_module(library(ordsets), [ord_del_element/3, ord_intersection/3, ord_memberchk/2, ord_union/3]).
:- use_module(language, [goal_class/2]).
:- use_module(reader, [body_goal/2, goal_key/2, inner_node/2]).

%!  binding_fault(+Clauses:list, -Fault) is nondet.

binding_fault(Clauses, fault(Span, What)) :-
    findall(Head-Body, ( member(clause(Head, Body, _), Clauses), Body \== [] ), Rules),
    negated_places(Rules, 8, [], Places),
    member(Head-Body, Rules),
    catch(( check(Head, Body, Places), fail ), fault(Span, What), true).

%   Places holds Key-Position for each argument that a helper negates before it finds it, through Levels of helpers.

negated_places(Rules, Levels, Known, Places) :-
    findall(Place, ( member(Head-Body, Rules), negated_place(Head, Body, Known, Place) ), Found),
    sort(Found, Sorted),
    (   Sorted \== Known, succ(Fewer, Levels)
    ->  negated_places(Rules, Fewer, Sorted, Places)
    ;   Places = Sorted
    ).

negated_place(Head, Body, Known, Key-Position) :-
    goal_key(Head, Key),
    Head = goal(_, Nodes, _),
    variables(Nodes, Given),
    nth1(Position, Nodes, var(Variable, _)),
    ord_del_element(Given, Variable, Others),
    catch(( bound_after(Body, Known, [Variable], Others, _), fail ), fault(_, What), true),
    What \= no_value(_).

check(goal(issue, [var(Step, Span)], _), Body, Places) :-
    !,
    bound_after(Body, Places, [Step], [], Bound),
    ( ord_memberchk(Step, Bound) -> true ; throw(fault(Span, issues_any_step)) ).
check(goal(deny, _, _), Body, Places) :-
    !,
    bound_after(Body, Places, [], [], _).
check(Head, Body, Places) :-
    variables(Head, Given),
    bound_after(Body, Places, [], Given, _).

%   bound_after(+Body, +Places, +Wanted, +Before, -After): something after Body relies on the variables in Wanted.

bound_after([], _, _, Bound, Bound).
bound_after([Part|Parts], Places, Wanted, Before, After) :-
    positive(Parts, Goals, []),
    variables(Goals, Later),
    ord_union(Wanted, Later, Needed),
    part_binds(Part, Places, Needed, Before, Middle),
    bound_after(Parts, Places, Wanted, Middle, After).

part_binds(not(Body), Places, Needed, Bound, Bound) :-
    none_too_early(Body, Needed, Bound, negated_too_early),
    bound_after(Body, Places, [], Bound, _).
part_binds(count(Item, Body, Number), Places, Needed, Before, After) :-
    none_too_early(Body, Needed, Before, counted_too_early),
    bound_after(Body, Places, [], Before, Inside),
    forall(( inner_node(Item, var(Variable, Span)), \+ ord_memberchk(Variable, Inside) ),
           throw(fault(Span, no_value(count)))),
    variables(Number, Variables),
    ord_union(Before, Variables, After).
part_binds(or(Either, Or), Places, Needed, Before, After) :-
    bound_after(Either, Places, Needed, Before, Left),
    bound_after(Or, Places, Needed, Before, Right),
    ord_intersection(Left, Right, After).
part_binds(goal(Name, Nodes, At), Places, Needed, Before, After) :-
    Goal = goal(Name, Nodes, At),
    goal_key(Goal, Key),
    forall(( input(Goal, var(Variable, Span)), \+ ord_memberchk(Variable, Before) ),
           throw(fault(Span, no_value(Name)))),
    forall(( nth1(Position, Nodes, Node), memberchk(Key-Position, Places), too_early(Node, Needed, Before, Span) ),
           throw(fault(Span, negated_by_helper(Key)))),
    variables(Nodes, Variables),
    ord_union(Before, Variables, After).

input(goal(member, [_, List], _), List).
input(Goal, Node) :-
    ( goal_class(Goal, test) -> true ; Goal = goal(\=, [_, _], _) ),
    Goal = goal(_, Nodes, _),
    member(Node, Nodes).

none_too_early(Body, Needed, Bound, What) :-
    forall(( body_goal(Body, goal(_, Nodes, _)), member(Node, Nodes), too_early(Node, Needed, Bound, Span) ),
           throw(fault(Span, What))).

too_early(Node, Needed, Bound, Span) :-
    inner_node(Node, var(Variable, Span)),
    ord_memberchk(Variable, Needed),
    \+ ord_memberchk(Variable, Bound).

positive([]) --> [].
positive([not(_)|Parts]) --> !, positive(Parts).
positive([count(_, _, Number)|Parts]) --> !, [Number], positive(Parts).
positive([or(Either, Or)|Parts]) --> !, positive(Either), positive(Or), positive(Parts).
positive([Goal|Parts]) --> [Goal], positive(Parts).

variables(Term, Set) :-
    term_variables(Term, Variables),
    sort(Variables, Set).
