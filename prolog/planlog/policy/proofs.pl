:- module(planlog_policy_proofs, [trace_nodes/3, value_text/2]).
:- encoding(utf8).

/** <module> The proof behind a conclusion, as a tree of bounded size */

:- use_module(library(apply), [maplist/3]).
:- use_module(solver, [helper_proof/4]).

max_nodes(60).
max_depth(8).
max_characters(300).

%!  trace_nodes(+Solver, +Trace:list, -Nodes:list) is det.
%
%   A node is fact(Text), test(Text), negation(Text), omitted(Text), or rule(Text, Span, Nodes) for a helper's clause.

trace_nodes(Solver, Trace, Nodes) :-
    max_nodes(Room),
    max_depth(Depth),
    nodes(Trace, Solver, Depth, Nodes, Room, _).

nodes([], _, _, [], Room, Room).
nodes([Goal|Goals], Solver, Depth, Nodes, Room, Left) :-
    (   ( Room =< 0 ; Depth =< 0 )
    ->  Nodes = [omitted("…")],
        Left = Room
    ;   Nodes = [Node|Rest],
        Less is Room - 1,
        node(Goal, Solver, Depth, Node, Less, Middle),
        nodes(Goals, Solver, Depth, Rest, Middle, Left)
    ).

node(Goal, Solver, Depth, Node, Room, Left) :-
    body_text([Goal], Text),
    (   Goal = helper(Call),
        copy_term(Call, Copy),
        catch(helper_proof(Solver, Copy, Span, Trace), fault(_, _), fail)
    ->  Node = rule(Text, Span, Nodes),
        Inner is Depth - 1,
        nodes(Trace, Solver, Inner, Nodes, Room, Left)
    ;   leaf(Goal, Text, Node),
        Left = Room
    ).

leaf(fact(_), Text, fact(Text)).
leaf(test(_), Text, test(Text)).
leaf(logic(_), Text, test(Text)).
leaf(count(_, _, _), Text, fact(Text)).
leaf(not(_), Text, negation(Text)).
leaf(helper(_), Text, omitted(Text)).

body_text(Body, Text) :-
    body_term(Body, Term),
    written(Term, Text).

body_term([Goal], Term) :-
    !,
    goal_term(Goal, Term).
body_term([Goal|Goals], (Term, Terms)) :-
    goal_term(Goal, Term),
    body_term(Goals, Terms).

goal_term(not(Body), \+ Term) :- !, body_term(Body, Term).
goal_term(or(Either, Or), (Left ; Right)) :- !, maplist(body_term, [Either, Or], [Left, Right]).
goal_term(count(Item, Body, Number), count(Item, Term, Number)) :- !, body_term(Body, Term).
goal_term(test(wildcard(Pattern, Text)), glob(Pattern, Text)) :- !.
goal_term(helper(Goal), Name) :- compound_name_arity(Goal, Name, 0), !.
goal_term(Goal, Term) :- arg(1, Goal, Term).

%!  value_text(+Value, -Text:string) is det.
%
%   Text stays as it is. Anything else is written as Prolog, and cut short if it is long.

value_text(Value, Text) :-
    ( string(Value) -> Text = Value ; written(Value, Text) ).

written(Term, Text) :-
    copy_term(Term, Shown),
    numbervars(Shown, 0, _, [singletons(true)]),
    Options = [quoted(true), numbervars(true), spacing(next_argument), max_depth(12), cycles(true), module(system)],
    format(string(Whole), '~W', [Shown, Options]),
    max_characters(Most),
    (   sub_string(Whole, 0, Most, Left, Start), Left > 0
    ->  string_concat(Start, "…", Text)
    ;   Text = Whole
    ).
