:- module(planlog_policy_checks, [clause_faults/2]).
:- encoding(utf8).

/** <module> Clauses that planlog will not run, and clauses that would quietly never mean what they say */

:- use_module(library(apply), [maplist/2]).
:- use_module(library(assoc), [get_assoc/3, gen_assoc/3, ord_list_to_assoc/2]).
:- use_module(library(lists), [member/2, same_length/2]).
:- use_module(library(ordsets), [ord_intersection/3, ord_memberchk/2, ord_union/3]).
:- use_module(policy_language).
:- use_module(policy_reader).

%!  clause_faults(+Clauses:list, -Faults:list) is det.
%
%   Faults holds the first fault(Span, What) terms, in the order of the clauses.

clause_faults(Clauses, Faults) :-
    key_set(Head, member(clause(Head, _, _), Clauses), Defined),
    key_set(Goal, ( member(clause(_, Body, _), Clauses), body_goal(Body, Goal) ), Called),
    once(findnsols(20, Fault, ( member(Clause, Clauses), fault(Clause, Defined, Called, Fault) ), Faults)).

key_set(Goal, Generator, Set) :-
    findall(Key-true, ( Generator, key(Goal, Key) ), Pairs),
    sort(Pairs, Sorted),
    ord_list_to_assoc(Sorted, Set).

key(goal(Name, Nodes, _), Name/Arity) :-
    length(Nodes, Arity).

fault(clause(Head, Body, _), _, Called, fault(Span, What)) :-
    Head = goal(_, _, Span),
    once(head_fault(Head, Body, Called, What)).
fault(clause(Head, Body, _), Defined, _, Fault) :-
    (   clause_fault(Head, Body, Defined, _)
    ->  clause_fault(Head, Body, Defined, Fault)
    ;   catch(( check_bindings(Head, Body), fail ), fault(Span, What), Fault = fault(Span, What))
    ).

clause_fault(_, Body, Defined, fault(Span, unknown_goal(Key, Suggestion))) :-
    body_goal(Body, Goal),
    \+ class(Goal, _),
    key(Goal, Key),
    \+ get_assoc(Key, Defined, _),
    Goal = goal(_, _, Span),
    suggestion(Key, Defined, Suggestion).
clause_fault(Head, Body, Defined, Fault) :-
    ( Goal = Head ; body_goal(Body, Goal) ),
    ( class(Goal, _) -> true ; key(Goal, Key), get_assoc(Key, Defined, _) ),
    Goal = goal(_, Nodes, _),
    member(Node, Nodes),
    once(argument_fault(Goal, Node, Fault)).

class(goal(Name, Nodes, _), Class) :-
    built_in(Name, Class, Parameters),
    same_length(Nodes, Parameters).

head_fault(Head, _, _, redefines(Key)) :-
    class(Head, _),
    key(Head, Key).
head_fault(goal(Name, Nodes, _), _, _, head_arity(Name)) :-
    entry(Name, rule, Parameters),
    \+ same_length(Nodes, Parameters).
head_fault(Head, Body, Called, What) :-
    key(Head, Key),
    \+ get_assoc(Key, Called, _),
    Head = goal(Name, Nodes, _),
    (   entry(Name, example, _)
    ->  \+ ( Body == [], entry(Name, _, Parameters), same_length(Nodes, Parameters), maplist(is_text, Nodes) ),
        What = bad_example(Name)
    ;   \+ entry(Name, _, _),
        meant(Name, Nodes, Body, Meant),
        What = never_asked(Key, Meant)
    ).

is_text(text(_, _)).

% A helper that nothing calls is harmless, unless its author took it for a rule or an example.
meant(Name, [_|_], _, Meant) :-
    entry(Meant, rule, _),
    near(Name, Meant, 2).
meant(Name, [text(_, _)|_], [], Meant) :-
    entry(Meant, example, _),
    near(Name, Meant, 2).
meant(Name, [var(_, _)|_], _, deny) :-
    memberchk(Name, [block, denied, denies, disallow, forbid, prohibit, refuse, reject, violation]).
meant(Name, [var(_, _)|_], _, issue) :-
    memberchk(Name, [allow, approve, grant, permit, release]).
meant(_, [var(_, _), text(_, _)], [_|_], deny).

suggestion(Name/_, Defined, Suggestion) :-
    (   between(0, 2, Slips),
        (   built_in(Known, _, Parameters), length(Parameters, Arity)
        ;   gen_assoc(Known/Arity, Defined, _)
        ),
        atom_length(Known, Length),
        Length > 2 * Slips,
        near(Name, Known, Slips)
    ->  Suggestion = Known/Arity
    ;   Suggestion = none
    ).

argument_fault(_, Node, fault(Span, unquoted)) :-
    inner_node(Node, compound(Name, Nodes, Span)),
    ( memberchk(Name, [/, //]) ; \+ atom(Name) ; atom_codes(Name, `.`) ),
    Nodes \= [var(_, _), var(_, _)].
argument_fault(Goal, Node, fault(Span, What)) :-
    class(Goal, Class),
    Class \== logic,
    (   Node = compound(_, _, Span), What = unquoted
    ;   Node = list(_, _, Span), What = list_for_text
    ).
argument_fault(goal(member, [_, List], _), Node, fault(Span, not_a_list)) :-
    Node == List,
    ( Node = text(_, Span) ; Node = compound(_, _, Span) ).

inner_node(Node, Node).
inner_node(Node, Inner) :-
    ( Node = compound(_, Nodes, _) ; Node = list(Nodes, _, _) ),
    member(Child, Nodes),
    inner_node(Child, Inner).

%   Goals run from left to right, and a negation gives no variable a value. A helper's caller may have given its
%   arguments values; what is still missing then shows when the rule runs.

check_bindings(goal(issue, [var(Step, Span)], _), Body) :-
    !,
    bound_after(Body, [Step], [], Bound),
    (   ( Body == [] ; ord_memberchk(Step, Bound) )
    ->  true
    ;   throw(fault(Span, issues_any_step))
    ).
check_bindings(goal(deny, _, _), Body) :-
    !,
    bound_after(Body, [], [], _).
check_bindings(Head, Body) :-
    variables(Head, Given),
    bound_after(Body, [], Given, _).

%   bound_after(+Body, +Wanted, +Before, -After): Wanted are the variables that something after Body relies on.

bound_after([], _, Bound, Bound).
bound_after([Part|Parts], Wanted, Before, After) :-
    positive_variables(Parts, Later),
    ord_union(Wanted, Later, Needed),
    part_binds(Part, Needed, Before, Middle),
    bound_after(Parts, Wanted, Middle, After).

part_binds(not(Body), Needed, Bound, Bound) :-
    forall(( body_goal(Body, Goal), unbound(Goal, Bound, Variable, Span), ord_memberchk(Variable, Needed) ),
           throw(fault(Span, negated_too_early))),
    bound_after(Body, [], Bound, _).
part_binds(or(Either, Or), Needed, Before, After) :-
    bound_after(Either, Needed, Before, Left),
    bound_after(Or, Needed, Before, Right),
    ord_intersection(Left, Right, After).
part_binds(goal(Name, Nodes, Span), _, Before, After) :-
    Goal = goal(Name, Nodes, Span),
    forall(( input(Goal, Node), Node = var(Variable, At), \+ ord_memberchk(Variable, Before) ),
           throw(fault(At, no_value(Name)))),
    variables(Nodes, Variables),
    ord_union(Before, Variables, After).

input(goal(member, [_, List], _), List).
input(Goal, Node) :-
    ( class(Goal, test) -> true ; Goal = goal(\=, [_, _], _) ),
    Goal = goal(_, Nodes, _),
    member(Node, Nodes).

unbound(goal(_, Nodes, _), Bound, Variable, Span) :-
    member(Node, Nodes),
    inner_node(Node, var(Variable, Span)),
    \+ ord_memberchk(Variable, Bound).

positive_variables(Body, Variables) :-
    positive(Body, Goals, []),
    variables(Goals, Variables).

positive([]) --> [].
positive([not(_)|Parts]) --> !, positive(Parts).
positive([or(Either, Or)|Parts]) --> !, positive(Either), positive(Or), positive(Parts).
positive([Goal|Parts]) --> [Goal], positive(Parts).

variables(Term, Set) :-
    term_variables(Term, Variables),
    sort(Variables, Set).
