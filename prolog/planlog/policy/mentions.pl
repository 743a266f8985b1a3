:- module(planlog_policy_mentions, [mentioned_fact/2]).
:- encoding(utf8).

/** <module> Which texts a policy's rules compare each fact with

In `words(S, [push, _, B]), protected(B)` the branches stand in a helper, perhaps in a list, perhaps as patterns. So
variables and the places of helpers are tied wherever they meet, and a variable stands for each text that it is tied to.
*/

:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(library(terms), [mapargs/3]).
:- use_module(library(ugraphs), [reachable/3, vertices_edges_to_ugraph/3]).

most_forms(1000).

%!  mentioned_fact(+Rules:list, -Fact) is nondet.
%
%   Fact is a goal of the rules, with a text in the place of each variable, or `open` if it is tied to none. The words of
%   a command may also be a whole list that they are tied to.

mentioned_fact(Rules, Fact) :-
    copy_term(Rules, Named),
    numbervars(Named, 0, _),
    findall(From-To, ( member(Rule, Named), tie(Rule, Left, Right), edge(Left, Right, From, To) ), Edges),
    vertices_edges_to_ugraph([], Edges, Ties),
    member(rule(_, _, Body), Named),
    body_goal(Body, fact(Written)),
    most_forms(Most),
    limit(Most, filled(Ties, Written, Fact)).

body_goal(Body, Goal) :-
    member(Part, Body),
    (   ( Part = not(Inner) ; Part = count(_, Inner, _) ; Part = or(Inner, _) ; Part = or(_, Inner) )
    *-> body_goal(Inner, Goal)
    ;   Goal = Part
    ).

tie(rule(_, Head, Body), Left, Right) :-
    ( Goal = helper(Head) ; body_goal(Body, Goal) ),
    (   Goal = helper(Call)
    ->  compound_name_arity(Call, Name, Arity), arg(Number, Call, Left), Right = '$VAR'(Name/Arity-Number)
    ;   ( Goal = test(Pair) ; Goal = logic(Pair) ), Pair =.. [_, Left, Right]
    ).

% A text leads nowhere, or two variables that are each compared with it would share all their texts.
edge(Left, Right, From, To) :-
    member(One-Other, [Left-Right, Right-Left]),
    sub_term(From, One),
    From = '$VAR'(_),
    (   sub_term(To, Other), ( string(To) ; To = '$VAR'(_) )
    ;   ( To = Other ; member(To, Other) ), is_command(To)
    ).

is_command([Program|_]) :-
    string(Program).

filled(Ties, words(Step, Words), words(Step, Filled)) :-
    reachable(Words, Ties, Reached),
    member(Command, Reached),
    is_command(Command),
    filled([], Command, Filled).
filled(Ties, Written, Filled) :-
    (   Written = '$VAR'(_)
    ->  (   reachable(Written, Ties, Reached), member(Filled, Reached), string(Filled)
        *-> true
        ;   Filled = open
        )
    ;   compound(Written)
    ->  mapargs(filled(Ties), Written, Filled)
    ;   Filled = Written
    ).
