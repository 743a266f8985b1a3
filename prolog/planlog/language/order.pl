:- module(planlog_order, [run_order/2, is_chain/2, indexed/2, filled/3, slot/3, set_slot/3]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The order in which steps run

Steps are numbered from 0 as they are written. Requires holds one ascending list of numbers for each step.
*/

%!  run_order(+Requires:list, -Result) is det.
%
%   Result is order(Steps), in which the first written of the ready steps always goes next, or cycles(Cycles).
%   Each step of a cycle requires the next, and the last requires the first.

run_order(Requires, order(Order)) :-
    written_in_order(Requires, 0, Order),
    !.
run_order(Requires, Result) :-
    length(Requires, Count),
    filled(Count, [], Dependents),
    filled(Count, 0, Waiting),
    waiting(Requires, 0, Dependents, Waiting, empty, Ready),
    drained(Ready, Dependents, Waiting, Order),
    (   length(Order, Count)
    ->  Result = order(Order)
    ;   indexed(Requires, Edges),
        filled(Count, unseen, Walks),
        cycles(0, Count, stuck(Edges, Waiting, Walks), Cycles),
        Result = cycles(Cycles)
    ).

written_in_order([], _, []).
written_in_order([Needs|Requires], Step, [Step|Order]) :-
    all_below(Needs, Step),
    Next is Step + 1,
    written_in_order(Requires, Next, Order).

all_below([], _).
all_below([Need|Needs], Step) :-
    Need < Step,
    all_below(Needs, Step).

waiting([], _, _, _, Ready, Ready).
waiting([Needs|Requires], Step, Dependents, Waiting, Ready0, Ready) :-
    length(Needs, Count),
    set_slot(Step, Waiting, Count),
    depend(Needs, Step, Dependents),
    ( Count =:= 0 -> meld(Ready0, heap(Step, []), Ready1) ; Ready1 = Ready0 ),
    Next is Step + 1,
    waiting(Requires, Next, Dependents, Waiting, Ready1, Ready).

depend([], _, _).
depend([Need|Needs], Step, Dependents) :-
    slot(Need, Dependents, Others),
    set_slot(Need, Dependents, [Step|Others]),
    depend(Needs, Step, Dependents).

drained(empty, _, _, []).
drained(heap(Step, Heaps), Dependents, Waiting, [Step|Order]) :-
    meld_pairs(Heaps, Rest),
    slot(Step, Dependents, Steps),
    freed(Steps, Waiting, Rest, Ready),
    drained(Ready, Dependents, Waiting, Order).

freed([], _, Ready, Ready).
freed([Step|Steps], Waiting, Ready0, Ready) :-
    slot(Step, Waiting, Before),
    Left is Before - 1,
    set_slot(Step, Waiting, Left),
    ( Left =:= 0 -> meld(Ready0, heap(Step, []), Ready1) ; Ready1 = Ready0 ),
    freed(Steps, Waiting, Ready1, Ready).

% A pairing heap. library(heaps) would add its own imports to every cold start.
meld(empty, Heap, Heap) :- !.
meld(Heap, empty, Heap) :- !.
meld(heap(A, As), heap(B, Bs), Heap) :-
    ( A < B -> Heap = heap(A, [heap(B, Bs)|As]) ; Heap = heap(B, [heap(A, As)|Bs]) ).

meld_pairs([], empty).
meld_pairs([Heap], Heap) :- !.
meld_pairs([A, B|Heaps], Heap) :-
    meld(A, B, Pair),
    meld_pairs(Heaps, Rest),
    meld(Pair, Rest, Heap).

% A step that still waits requires another that does. Following them ends in a new cycle or in an earlier walk.
cycles(Count, Count, _, []) :- !.
cycles(Start, Count, Stuck, Cycles) :-
    Stuck = stuck(_, Waiting, _),
    ( slot(Start, Waiting, 0) -> Cycles = Rest ; walk(Start, Start, Stuck, Cycles, Rest) ),
    Next is Start + 1,
    cycles(Next, Count, Stuck, Rest).

walk(Step, Start, Stuck, Cycles, Rest) :-
    Stuck = stuck(_, _, Walks),
    slot(Step, Walks, Walk),
    (   Walk == unseen
    ->  set_slot(Step, Walks, Start),
        awaited(Step, Stuck, Next),
        walk(Next, Start, Stuck, Cycles, Rest)
    ;   Walk == Start
    ->  Cycles = [Cycle|Rest],
        around(Step, Step, Stuck, Cycle)
    ;   Cycles = Rest
    ).

around(Step, First, Stuck, [Step|Steps]) :-
    awaited(Step, Stuck, Next),
    ( Next == First -> Steps = [] ; around(Next, First, Stuck, Steps) ).

awaited(Step, stuck(Edges, Waiting, _), Need) :-
    slot(Step, Edges, Needs),
    first_waiting(Needs, Waiting, Need).

first_waiting([Step|Steps], Waiting, Need) :-
    ( slot(Step, Waiting, 0) -> first_waiting(Steps, Waiting, Need) ; Need = Step ).

%!  is_chain(+Order:list, +Edges) is semidet.
%
%   Every step requires the one that runs before it. Edges is Requires as an array.

is_chain([], _).
is_chain([First|Order], Edges) :-
    follows(Order, First, Edges).

follows([], _, _).
follows([Step|Order], Before, Edges) :-
    slot(Step, Edges, Needs),
    memberchk(Before, Needs),
    follows(Order, Step, Edges).

%!  indexed(+Values:list, -Array) is det.
%!  filled(+Count:integer, +Value, -Array) is det.
%!  slot(+Step:integer, +Array, ?Value) is semidet.
%!  set_slot(+Step:integer, !Array, +Value) is det.
%
%   Arrays that count from 0. Backtracking takes back what set_slot/3 did.

indexed(Values, Array) :-
    compound_name_arguments(Array, array, Values).

filled(Count, Value, Array) :-
    findall(Value, between(1, Count, _), Values),
    indexed(Values, Array).

slot(Step, Array, Value) :-
    Index is Step + 1,
    arg(Index, Array, Value).

set_slot(Step, Array, Value) :-
    Index is Step + 1,
    setarg(Index, Array, Value).
