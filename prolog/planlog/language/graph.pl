:- module(planlog_graph, [dependency_graph/2, step_after/3, unordered_writes/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Which steps come after which, without a table of all pairs

Two spanning forests answer most questions at once. In one, a step hangs under its latest dependency; in the other,
under its earliest dependent. Each step owns an interval that holds those of all the steps under it. Only what
neither forest shows needs a search.
*/

:- use_module(order).

%!  dependency_graph(+Requires:list(list(integer)), -Graph) is semidet.
%
%   Requires holds, for each step, the numbers of the steps that it directly depends on, from 0. Fails on a cycle.

dependency_graph(Requires, Graph) :-
    run_order(Requires, order(Order)),
    length(Requires, Count),
    indexed(Requires, Edges),
    filled(Count, 0, Ranks),
    ranked(Order, 0, Ranks, [], Backwards),
    (   is_chain(Order, Edges)
    ->  Graph = chain(Ranks)
    ;   filled(Count, root, Latest),
        filled(Count, root, Earliest),
        parents(Backwards, Edges, Ranks, Latest, Earliest),
        intervals(Order, Backwards, Latest, Count, Down),
        intervals(Backwards, Order, Earliest, Count, Up),
        filled(Count, unseen, Seen),
        Graph = graph(Ranks, Edges, Down, Up, Seen)
    ).

ranked([], _, _, Backwards, Backwards).
ranked([Step|Order], Rank, Ranks, Before, Backwards) :-
    set_slot(Step, Ranks, Rank),
    Next is Rank + 1,
    ranked(Order, Next, Ranks, [Step|Before], Backwards).

parents([], _, _, _, _).
parents([Step|Steps], Edges, Ranks, Latest, Earliest) :-
    slot(Step, Edges, Needs),
    adopted(Needs, Step, -1, Ranks, Latest, Earliest),
    parents(Steps, Edges, Ranks, Latest, Earliest).

adopted([], _, _, _, _, _).
adopted([Need|Needs], Step, Best0, Ranks, Latest, Earliest) :-
    set_slot(Need, Earliest, Step),
    slot(Need, Ranks, Rank),
    ( Rank > Best0 -> set_slot(Step, Latest, Need), Best = Rank ; Best = Best0 ),
    adopted(Needs, Step, Best, Ranks, Latest, Earliest).

intervals(ParentsFirst, ChildrenFirst, Parents, Count, forest(Starts, Sizes)) :-
    filled(Count, 1, Sizes),
    sized(ChildrenFirst, Parents, Sizes),
    filled(Count, 0, Starts),
    filled(Count, 0, Free),
    placed(ParentsFirst, Parents, Sizes, 0, Free, Starts).

sized([], _, _).
sized([Step|Steps], Parents, Sizes) :-
    slot(Step, Parents, Parent),
    (   Parent == root
    ->  true
    ;   slot(Step, Sizes, Own),
        slot(Parent, Sizes, Others),
        Size is Own + Others,
        set_slot(Parent, Sizes, Size)
    ),
    sized(Steps, Parents, Sizes).

placed([], _, _, _, _, _).
placed([Step|Steps], Parents, Sizes, Roots0, Free, Starts) :-
    slot(Step, Parents, Parent),
    slot(Step, Sizes, Size),
    (   Parent == root
    ->  Start = Roots0,
        Roots is Start + Size
    ;   slot(Parent, Free, Start),
        End is Start + Size,
        set_slot(Parent, Free, End),
        Roots = Roots0
    ),
    set_slot(Step, Starts, Start),
    Inside is Start + 1,
    set_slot(Step, Free, Inside),
    placed(Steps, Parents, Sizes, Roots, Free, Starts).

under(forest(Starts, Sizes), Step, Top) :-
    slot(Step, Starts, At),
    slot(Top, Starts, Start),
    At >= Start,
    slot(Top, Sizes, Size),
    At < Start + Size.

%!  step_after(+Graph, +Later:integer, +Earlier:integer) is semidet.
%
%   Later depends on Earlier, directly or not.

step_after(Graph, Later, Earlier) :-
    arg(1, Graph, Ranks),
    slot(Later, Ranks, High),
    slot(Earlier, Ranks, Low),
    High > Low,
    ( Graph = chain(_) -> true ; \+ \+ reaches([Later], [], Earlier, Low, Graph) ).

% Breadth first, so that a near answer is not missed for the sake of a long branch.
reaches([], [Step|Steps], Goal, Low, Graph) :-
    reaches([Step|Steps], [], Goal, Low, Graph).
reaches([Step|Steps], Further0, Goal, Low, Graph) :-
    Graph = graph(Ranks, Edges, Down, Up, Seen),
    (   ( under(Down, Step, Goal) ; under(Up, Goal, Step) )
    ->  true
    ;   slot(Step, Edges, Needs),
        unseen(Needs, Low, Ranks, Seen, Further0, Further),
        reaches(Steps, Further, Goal, Low, Graph)
    ).

unseen([], _, _, _, Steps, Steps).
unseen([Need|Needs], Low, Ranks, Seen, Steps0, Steps) :-
    slot(Need, Ranks, Rank),
    (   Rank >= Low,
        slot(Need, Seen, unseen)
    ->  set_slot(Need, Seen, seen),
        Steps1 = [Need|Steps0]
    ;   Steps1 = Steps0
    ),
    unseen(Needs, Low, Ranks, Seen, Steps1, Steps).

%!  unordered_writes(+Graph, +Writes:list(pair), -Clashes:list) is det.
%
%   Writes holds Step-Path, with normalized paths. Each clash(Earlier-Path, Later-Path) is two steps that write the
%   same or nested paths and have no order between them. If any such pair exists, one is found; at most 100 are.

unordered_writes(chain(_), _, []) :-
    !.
unordered_writes(Graph, Writes, Clashes) :-
    arg(1, Graph, Ranks),
    keyed(Writes, Ranks, Keyed),
    keysort(Keyed, ByPath),
    grouped(ByPath, [], Entries, []),
    msort(Entries, ByGroup),
    neighbours(ByGroup, none, none, [], Pairs),
    once(findnsols(100, Clash, clash(Pairs, Graph, Clash), Found)),
    sort(Found, Clashes).

keyed([], _, []).
keyed([Step-Path|Writes], Ranks, [Parts-write(Rank, Step-Path)|Keyed]) :-
    ( Path == "." -> Parts = [] ; split_string(Path, "/", "", Parts) ),
    slot(Step, Ranks, Rank),
    keyed(Writes, Ranks, Keyed).

% Each written path has a group: its own writers, and those of the paths inside it. Sorting put folders first.
grouped([], _) -->
    [].
grouped([Parts-Write|Writes], Open0) -->
    { enclosing(Open0, Parts, Open1),
      Write = write(_, _-Path),
      ( Open1 = [Parts-_|Outer] -> Open = Open1 ; Outer = Open1, Open = [Parts-Path|Outer] )
    },
    [entry(Path, Write, own)],
    inside(Outer, Write),
    grouped(Writes, Open).

enclosing([], _, []).
enclosing([Folder-Path|Outer], Parts, Open) :-
    ( starts(Folder, Parts) -> Open = [Folder-Path|Outer] ; enclosing(Outer, Parts, Open) ).

starts([], _).
starts([Part|Folder], [Part|Parts]) :-
    starts(Folder, Parts).

inside([], _) -->
    [].
inside([_-Folder|Outer], Write) -->
    [entry(Folder, Write, inner)],
    inside(Outer, Write).

% A group's own writers must form a chain, and each inner one must lie between its two neighbours in that chain.
neighbours([], _, _, _, []).
neighbours([entry(Group, write(_, Write), Role)|Entries], Group0, Last0, Since0, Pairs) :-
    ( Group == Group0 -> Last = Last0, Since = Since0 ; Last = [], Since = [] ),
    before(Last, Write, Pairs, Pairs1),
    (   Role == own
    ->  before(Since, Write, Pairs1, Rest),
        neighbours(Entries, Group, [Write], [], Rest)
    ;   neighbours(Entries, Group, Last, [Write|Since], Pairs1)
    ).

before([], _) -->
    [].
before([Earlier|Writes], Later) -->
    [clash(Earlier, Later)],
    before(Writes, Later).

clash([Clash|_], Graph, Clash) :-
    Clash = clash(Earlier-_, Later-_),
    Earlier \== Later,
    \+ step_after(Graph, Later, Earlier).
clash([_|Pairs], Graph, Clash) :-
    clash(Pairs, Graph, Clash).
