:- module(planlog_policy_reader, [text_clauses/3, body_goal/2, inner_node/2, goal_key/2]).
:- encoding(utf8).

/** <module> A policy's text as data

Nothing that is read takes effect. A span is From-To, in characters.

    Clause = clause(Goal, Body, Span)           Body = a list of Goal, not(Body), or(Body, Body) and
                                                       count(Node, Body, Node)
    Goal   = goal(Name, Nodes, Span)            Name is an atom, or a string for a helper that has a built-in's name
    Node   = var(Var, Span) | text(String, Span) | list(Nodes, Tail, Span) | compound(Name, Nodes, Span)
*/

:- autoload(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(language, [yields_to_helper/1]).

max_nesting(64).
max_goals(500).

%!  text_clauses(+Text:string, -Clauses:list, -Faults:list) is det.
%
%   Faults holds a fault(Span, What) for each clause that could not be read.

text_clauses(Text, Clauses, Faults) :-
    setup_call_cleanup(open_string(Text, In), clauses(In, Text, Read, Unread), close(In)),
    findall(Key, ( member(clause(Head, _, _), Read), goal_key(Head, Key), Key = Name/_, yields_to_helper(Name) ), Keys),
    sort(Keys, Own),
    catch(( maplist(resolved(Own), Read, Clauses), Faults = Unread ),
          fault(Span, What),
          ( Clauses = [], Faults = [fault(Span, What)|Unread] )).

%   resolved(+Own, +Read, -Meant): only the whole text tells which names are the policy's own.

resolved(Own, clause(Head, Body, Span), clause(NewHead, NewBody, Span)) :-
    !,
    maplist(resolved(Own), [Head|Body], [NewHead|NewBody]).
resolved(Own, not(Body), not(New)) :-
    !,
    maplist(resolved(Own), Body, New).
resolved(Own, or(Left, Right), or(Either, Or)) :-
    !,
    maplist(maplist(resolved(Own)), [Left, Right], [Either, Or]).
resolved(Own, goal(Name, Nodes, Span), Part) :-
    length(Nodes, Arity),
    (   memberchk(Name/Arity, Own)
    ->  atom_string(Name, Text),
        Part = goal(Text, Nodes, Span)
    ;   Name == count, Nodes = [Item, Goal, Number]
    ->  body(Goal, Body, []),
        maplist(resolved(Own), Body, Counted),
        Part = count(Item, Counted, Number)
    ;   Part = goal(Name, Nodes, Span)
    ).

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
          syntax_fault(Error, At, Text)),
    layout_span(Layout, From-To),
    max_goals(Most),
    (   Term == end_of_file, \+ is_written(Text, From-To)
    ->  Next = end
    ;   Quotations \== []
    ->  throw(fault(From-To, not_data))
    ;   \+ joints(Term, Most, _)
    ->  throw(fault(From-To, too_many_goals(Most)))
    ;   max_nesting(Levels),
        node(Layout, Term, Text, Levels, Node),
        node_clause(Node, Next)
    ).

syntax_fault(Error, Reported, Text) :-
    (   Error == end_of_file_in_block_comment,      % the reader gives no place for this one
        aggregate_all(max(Start), sub_string(Text, Start, _, _, "/*"), Last)
    ->  At = Last
    ;   At = Reported
    ),
    throw(fault(At-At, syntax(Error))).

% The reader gives the same atom for the end of the text and for a clause `end_of_file.`. Only the clause lies within.
is_written(Text, From-To) :-
    string_length(Text, Length),
    From >= 0,
    To < Length.

%   joints(+Term, +Room, -Left): fails as soon as the clause has joined more goals than there is room for.

joints(Term, Room, Left) :-
    (   compound(Term),
        compound_name_arguments(Term, Name, Parts),
        memberchk(Name, [:-, ',', ;, \+])
    ->  succ(Less, Room),
        foldl(joints, Parts, Less, Left)
    ;   Left = Room
    ).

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
    body(BodyNode, Body, []).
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

body(compound(',', [Left, Right], _)) -->
    !,
    body(Left),
    body(Right).
body(compound(;, [Left, Right], _)) -->
    !,
    { body(Left, Either, []), body(Right, Or, []) },
    [or(Either, Or)].
body(compound(\+, [Node], _)) -->
    !,
    { body(Node, Body, []) },
    [not(Body)].
body(Node) -->
    (   { goal(Node, Goal) }
    ->  [Goal]
    ;   { node_span(Node, Span), throw(fault(Span, not_a_goal)) }
    ).

goal(compound(Name, Nodes, Span), goal(Name, Nodes, Span)) :-
    atom(Name).
goal(text(String, Span), goal(Name, [], Span)) :-
    atom_string(Name, String).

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
part_goal(count(_, Body, _), Goal) :-
    body_goal(Body, Goal).
part_goal(or(Either, Or), Goal) :-
    ( body_goal(Either, Goal) ; body_goal(Or, Goal) ).

%!  inner_node(+Node, -Inner) is nondet.

inner_node(Node, Node).
inner_node(Node, Inner) :-
    ( Node = compound(_, Nodes, _) ; Node = list(Nodes, _, _) ),
    member(Child, Nodes),
    inner_node(Child, Inner).

%!  goal_key(+Goal, -NameAndArity) is det.

goal_key(goal(Name, Nodes, _), Name/Arity) :-
    length(Nodes, Arity).
