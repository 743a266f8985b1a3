:- module(planlog_dependencies, [dependencies//4, ordered//4, clashing//2, obliged//2]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The checks on a plan that is more than a chain

Each nonterminal describes the faults that it finds.
*/

:- autoload(library(lists), [member/2, nth0/3]).
:- autoload(graph, [dependency_graph/2, unordered_writes/3]).
:- use_module(names).
:- use_module(objects, [value_at/3]).
:- use_module(order).
:- use_module('../ops', [op_path/4]).

%!  dependencies(+Dependencies:list, +Ids:list, -Requires:list, -Trusted)// is det.
%
%   Trusted is Requires, or `unknown` if a name leads nowhere: a fault that follows from that one is not reported.

dependencies(Dependencies, Ids, Requires, Trusted, Faults, Rest) :-
    edges(Dependencies, Edges, References),
    resolve_names(Ids, References),
    (   memberchk(_-none, References)
    ->  findall(Fault, unknown_dependency(Dependencies, References, Fault), Faults, Rest),
        Trusted = unknown
    ;   Faults = Rest,
        Trusted = Requires
    ),
    sort(Edges, Sorted),
    requires(Ids, 0, Sorted, Requires).

edges([], [], []).
edges([Id-Names|Dependencies], Edges, [Id-Step|References]) :-
    needs(Names, Step, Edges, MoreEdges, References, MoreReferences),
    edges(Dependencies, MoreEdges, MoreReferences).

needs([], _, Edges, Edges, References, References).
needs([Name|Names], Step, [Step-Need|Edges], MoreEdges, [Name-Need|References], MoreReferences) :-
    needs(Names, Step, Edges, MoreEdges, References, MoreReferences).

% References lists each entry's step and then the steps that it requires, in the order of Dependencies.
unknown_dependency(Dependencies, References, at(["depends_on", Entry|Way], Step, unknown_step(Name))) :-
    findall(Entry0-Way0, reference_way(Dependencies, Entry0, Way0), Ways),
    unresolved(Ways, References, none, Entry-Way, Step, Name).

reference_way(Dependencies, Entry, Way) :-
    nth0(Entry, Dependencies, _-Names),
    ( Way = ["step"] ; nth0(Index, Names, _), Way = ["requires", Index] ).

unresolved([Entry-Way|Ways], [Name-Index|References], Owner0, Found, Step, Missing) :-
    ( Way == ["step"] -> Owner = Index ; Owner = Owner0 ),
    (   Index == none,
        Found-Step-Missing = Entry-Way-Owner-Name
    ;   unresolved(Ways, References, Owner, Found, Step, Missing)
    ).

requires([], _, _, []).
requires([_|Ids], Step, Edges, [Needs|Requires]) :-
    own_edges(Edges, Step, Needs, Rest),
    Next is Step + 1,
    requires(Ids, Next, Rest, Requires).

own_edges([Step-Need|Edges], Step, Needs, Rest) :-
    !,
    ( Need == none -> Needs = More ; Needs = [Need|More] ),
    own_edges(Edges, Step, More, Rest).
own_edges(Rest, _, [], Rest).

%!  ordered(+Requires:list, +Trusted, +Steps, -Shape)// is det.

ordered(Requires, Trusted, steps(Ops, Arguments, Normal), graph(Requires, Order, IsChain)) -->
    { run_order(Requires, Result) },
    (   { Result = cycles(Cycles) }
    ->  cycles(Cycles)
    ;   { Result = order(Order), indexed(Requires, Edges), is_chain(Order, Edges) }
    ->  { IsChain = true }
    ;   { Result = order(Order), IsChain = false, writes(Ops, Arguments, Normal, 0, Writes) },
        ( { Trusted == unknown } -> [] ; clashing(Requires, Writes) )
    ).

cycles([]) -->
    [].
cycles([[Step|Steps]|Cycles]) -->
    [at(["steps", Step, "id"], Step, cycle([Step|Steps]))],
    cycles(Cycles).

writes([], [], [], _, []).
writes([Op|Ops], [Written|Arguments], [Answer|Normals], Step, Writes) :-
    ( Answer == 0 -> Normal = Written ; Normal = Answer ),
    (   op_path(Op, Keys, _, [write|_]),
        value_at(Keys, Normal, Path),
        string(Path),
        \+ leads_up(Path)
    ->  Writes = [Step-Path|More]
    ;   Writes = More
    ),
    Next is Step + 1,
    writes(Ops, Arguments, Normals, Next, More).

% Only the workspace can tell where such a path ends.
leads_up(Path) :-
    sub_atom_icasechk(Path, _, '..'),
    split_string(Path, "/", "", Parts),
    memberchk("..", Parts).

%!  clashing(+Requires:list, +Writes:list(pair))// is det.

clashing(Requires, Writes) -->
    { contested(Writes, Contested) },
    (   { Contested == [] }
    ->  []
    ;   { dependency_graph(Requires, Graph), unordered_writes(Graph, Contested, Clashes) },
        clashes(Clashes)
    ).

% Only writes to the same or nested paths can clash. Sorted as folders, what lies in a path comes right after it.
contested(Writes, Contested) :-
    as_folders(Writes, Folders),
    keysort(Folders, Sorted),
    overlapping(Sorted, Contested).

as_folders([], []).
as_folders([Step-Path|Writes], [Folder-(Step-Path)|Folders]) :-
    ( Path == "." -> Folder = "" ; string_concat(Path, "/", Folder) ),
    as_folders(Writes, Folders).

overlapping([], []).
overlapping([Folder-Write|Sorted], Contested) :-
    within(Sorted, Folder, Inside, More, Rest),
    ( Inside == More -> Contested = More ; Contested = [Write|Inside] ),
    overlapping(Rest, More).

within([Path-Write|Sorted], Folder, [Write|Inside], More, Rest) :-
    sub_string(Path, 0, _, _, Folder),
    !,
    within(Sorted, Folder, Inside, More, Rest).
within(Rest, _, More, More, Rest).

clashes([]) -->
    [].
clashes([clash(Earlier, Step-Path)|Clashes]) -->
    [at(["steps", Step, "id"], Step, clash(Earlier, Step-Path))],
    clashes(Clashes).

%!  obliged(+Obliged:list, +Ids:list)// is det.

obliged(Obliged, Ids, Faults, Rest) :-
    findall(Id-_, member(Id, Obliged), References),
    resolve_names(Ids, References),
    findall(at(["obligations", Index, "step"], none, unknown_step(Id)), nth0(Index, References, Id-none), Faults, Rest).
