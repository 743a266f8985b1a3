:- module(planlog_policy_checks, [clause_faults/2]).
:- encoding(utf8).

/** <module> Clauses that planlog will not run, and clauses that would quietly never mean what they say */

:- use_module(library(apply), [maplist/2]).
:- use_module(library(assoc), [get_assoc/3, gen_assoc/3, ord_list_to_assoc/2]).
:- use_module(library(lists), [member/2, same_length/2]).
:- use_module('../authority/targets', [widening_option/2]).
:- use_module(bindings).
:- use_module('../language/phrases', [near/3]).
:- use_module(language).
:- use_module(reader).

%!  clause_faults(+Clauses:list, -Faults:list) is det.
%
%   Faults holds the first fault(Span, What) terms, in the order of the clauses.

clause_faults(Clauses, Faults) :-
    key_set(Head, member(clause(Head, _, _), Clauses), Defined),
    key_set(Goal, ( member(clause(_, Body, _), Clauses), body_goal(Body, Goal) ), Called),
    once(findnsols(20, Fault, ( member(Clause, Clauses), fault(Clause, Defined, Called, Fault) ), Found)),
    (   Found == []         % what an unknown goal would have found cannot be told
    ->  findall(Fault, binding_fault(Clauses, Fault), Faults)
    ;   Faults = Found
    ).

key_set(Goal, Generator, Set) :-
    findall(Key-true, ( Generator, goal_key(Goal, Key) ), Pairs),
    sort(Pairs, Sorted),
    ord_list_to_assoc(Sorted, Set).

fault(clause(Head, Body, _), _, Called, fault(Span, What)) :-
    Head = goal(_, _, Span),
    once(head_fault(Head, Body, Called, What)).
fault(clause(Head, Body, _), Defined, _, Fault) :-
    clause_fault(Head, Body, Defined, Fault).

clause_fault(_, Body, Defined, fault(Span, unknown_goal(Key, Suggestion))) :-
    body_goal(Body, Goal),
    \+ goal_class(Goal, _),
    goal_key(Goal, Key),
    \+ get_assoc(Key, Defined, _),
    Goal = goal(_, _, Span),
    suggestion(Key, Defined, Suggestion).
clause_fault(Head, Body, Defined, Fault) :-
    ( Goal = Head ; body_goal(Body, Goal) ),
    ( goal_class(Goal, _) -> true ; goal_key(Goal, Key), get_assoc(Key, Defined, _) ),
    Goal = goal(_, Nodes, _),
    member(Node, Nodes),
    once(argument_fault(Goal, Node, Fault)).

head_fault(Head, _, _, redefines(Key)) :-
    goal_class(Head, _),
    goal_key(Head, Key).
head_fault(goal(Name, Nodes, _), _, _, head_arity(Name)) :-
    entry(Name, rule, Parameters),
    \+ same_length(Nodes, Parameters).
head_fault(Head, Body, Called, What) :-
    goal_key(Head, Key),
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
    goal_class(Goal, Class),
    Class \== logic,
    (   Node = compound(_, _, Span), What = unquoted
    ;   Node = list(_, _, Span), Goal \= goal(words, _, _), What = list_for_text
    ).
argument_fault(goal(words, [_, Words], _), Node, fault(Span, text_for_words)) :-
    Node == Words,
    Node = text(_, Span).
argument_fault(Goal, Node, fault(Span, not_among(Known))) :-
    Node = text(Text, Span),
    vocabulary(Goal, Word, Known),
    Word == Node,
    \+ memberchk(Text, Known).
argument_fault(goal(Name, [_, _], _), text(Text, Span), fault(Span, not_a_number)) :-
    memberchk(Name, [<, =<, >, >=]),
    \+ whole_number(Text, _).
argument_fault(goal(member, [_, List], _), Node, fault(Span, not_a_list)) :-
    Node == List,
    ( Node = text(_, Span) ; Node = compound(_, _, Span) ).

vocabulary(goal(op_route, [_, Route], _), Route, ["plan_native", "expert_owned", "host_tool"]).
vocabulary(goal(option, [_, Name|Value], _), Name, Known) :-
    ( Value = [] ; Value = [_] ),
    findall(Key, widening_option(_, Key), Known).
