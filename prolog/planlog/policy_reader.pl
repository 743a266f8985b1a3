:- module(planlog_policy_reader, [text_clauses/3, node_span/2, body_goal/2]).
:- encoding(utf8).

/** <module> A policy's text as data

Nothing that is read takes effect. A span is From-To, in characters.

    Clause = clause(Goal, Body, Span)           Body = a list of Goal, not(Body) and or(Body, Body)
    Goal   = goal(Name, Nodes, Span)
    Node   = var(Var, Span) | text(String, Span) | list(Nodes, Tail, Span) | compound(Name, Nodes, Span)
*/

:- use_module(library(lists), [member/2]).

max_nesting(64).
max_goals(500).

%!  text_clauses(+Text:string, -Clauses:list, -Faults:list) is det.
%
%   Faults holds a fault(Span, What) for each clause that could not be read.

text_clauses(Text, Clauses, Faults) :-
    setup_call_cleanup(open_string(Text, In), clauses(In, Text, Clauses, Faults), close(In)).

clauses(In, Text, Clauses, Faults) :-
    catch(next_clause(In, Text, Next), fault(Span, What), Next = fault(Span, What)),
    (   Next == end
    ->  Clauses = [], Faults = []
    ;   Next = fault(_, syntax(_))
    ->  Clauses = [], Faults = [Next]       % after a lost quote or full stop, the rest would be guesswork
    ;   Next = fault(_, _)
    ->  Faults = [Next|More],
        clauses(In, Text, Clauses, More)
    ;   Clauses = [Next|More],
        clauses(In, Text, More, Faults)
    ).

% Asking for the quasi-quotations keeps their parsers from being called; `system` has none of a host's operators.
next_clause(In, Text, Next) :-
    catch(read_term(In, Term, [ subterm_positions(Layout), quasi_quotations(Quotations), module(system),
                                double_quotes(string), back_quotes(string), syntax_errors(error) ]),
          error(syntax_error(Error), stream(_, _, _, At)),
          throw(fault(At-At, syntax(Error)))),
    layout_span(Layout, From-To),
    string_length(Text, Length),
    (   Term == end_of_file, ( From < 0 ; To > Length ; \+ ends_a_clause(Text, From-To) )
    ->  Next = end
    ;   Quotations \== []
    ->  throw(fault(From-To, not_data))
    ;   max_nesting(Levels),
        node(Layout, Term, Text, Levels, Node),
        node_clause(Node, Next)
    ).

% The reader gives the same atom for the end of the text and for a clause `end_of_file.`, quoted or not.
ends_a_clause(Text, Span) :-
    source(Text, Span, Source),
    catch(term_string(Term, Source, [quasi_quotations(_)]), error(_, _), fail),
    Term == end_of_file,
    sub_string(Source, 0, 1, _, First),
    memberchk(First, ["e", "'", "("]).

layout_span(Layout, From-To) :-
    arg(1, Layout, From),
    arg(2, Layout, To).

source(Text, From-To, Source) :-
    Length is To - From,
    sub_string(Text, From, Length, _, Source).

node(Layout, Term, Text, Levels, Node) :-
    layout_span(Layout, Span),
    (   Levels < 0
    ->  max_nesting(Max),
        throw(fault(Span, too_deep(Max)))
    ;   Inner is Levels - 1,
        shape(Layout, Term, Text, Inner, Span, Node)
    ->  true
    ;   throw(fault(Span, not_data))
    ).

shape(_-_, Term, Text, _, Span, Node) :-
    (   var(Term) -> Node = var(Term, Span)
    ;   Term == [] -> Node = list([], none, Span)
    ;   number(Term) -> source(Text, Span, String), Node = text(String, Span)
    ;   atom_string(Term, String), Node = text(String, Span)
    ).
shape(string_position(_, _), String, _, _, Span, text(String, Span)).
shape(parentheses_term_position(_, _, Layout), Term, Text, Levels, _, Node) :-
    node(Layout, Term, Text, Levels, Node).
shape(list_position(_, _, Layouts, TailLayout), List, Text, Levels, Span, list(Nodes, Tail, Span)) :-
    nodes(Layouts, List, Text, Levels, Nodes, Rest),
    (   TailLayout == none
    ->  Tail = none
    ;   node(TailLayout, Rest, Text, Levels, Tail)
    ).
shape(term_position(_, _, _, _, Layouts), Term, Text, Levels, Span, compound(Name, Nodes, Span)) :-
    compound_name_arguments(Term, Name, Arguments),
    (   memberchk(Name, [',', ;]), Arguments = [First, Rest], Layouts = [FirstLayout, RestLayout]
    ->  Nodes = [FirstNode, RestNode],
        node(FirstLayout, First, Text, Levels, FirstNode),
        Same is Levels + 1,                 % a long row of goals is not deep
        node(RestLayout, Rest, Text, Same, RestNode)
    ;   nodes(Layouts, Arguments, Text, Levels, Nodes, [])
    ).

nodes([], Rest, _, _, [], Rest).
nodes([Layout|Layouts], [Term|Terms], Text, Levels, [Node|Nodes], Rest) :-
    node(Layout, Term, Text, Levels, Node),
    nodes(Layouts, Terms, Text, Levels, Nodes, Rest).

node_clause(compound(Neck, [_], Span), _) :-
    memberchk(Neck, [:-, ?-]),
    throw(fault(Span, directive)).
node_clause(text("end_of_file", Span), _) :-
    throw(fault(Span, end_of_file)).
node_clause(compound(:-, [HeadNode, BodyNode], Span), clause(Head, Body, Span)) :-
    !,
    head(HeadNode, Head),
    max_goals(Max),
    body(BodyNode, Body, [], 0, Count),
    ( Count > Max -> throw(fault(Span, too_many_goals(Max))) ; true ).
node_clause(Node, clause(Head, [], Span)) :-
    head(Node, Head),
    node_span(Node, Span).

head(Node, Head) :-
    (   goal(Node, Head),
        Head = goal(Name, _, _),
        sub_atom(Name, 0, 1, _, First),
        char_type(First, alpha)
    ->  true
    ;   node_span(Node, Span),
        throw(fault(Span, not_a_head))
    ).

body(compound(',', [Left, Right], _), Body, Rest) -->
    !,
    body(Left, Body, Middle),
    body(Right, Middle, Rest).
body(compound(;, [Left, Right], _), [or(Either, Or)|Rest], Rest) -->
    !,
    body(Left, Either, []),
    body(Right, Or, []).
body(compound(\+, [Node], _), [not(Body)|Rest], Rest) -->
    !,
    body(Node, Body, []).
body(Node, [Goal|Rest], Rest) -->
    (   { goal(Node, Goal) }
    ->  succ
    ;   { node_span(Node, Span), throw(fault(Span, not_a_goal)) }
    ).

goal(compound(Name, Nodes, Span), goal(Name, Nodes, Span)) :-
    atom(Name).
goal(text(String, Span), goal(Name, [], Span)) :-
    atom_string(Name, String).

%!  node_span(+Node, -Span) is det.

node_span(Node, Span) :-
    functor(Node, _, Last),
    arg(Last, Node, Span).

%!  body_goal(+Body:list, -Goal) is nondet.
%
%   Goal stands somewhere in Body, perhaps in a negation or a choice.

body_goal(Body, Goal) :-
    member(Part, Body),
    part_goal(Part, Goal).

part_goal(goal(Name, Nodes, Span), goal(Name, Nodes, Span)).
part_goal(not(Body), Goal) :-
    body_goal(Body, Goal).
part_goal(or(Either, Or), Goal) :-
    ( body_goal(Either, Goal) ; body_goal(Or, Goal) ).
