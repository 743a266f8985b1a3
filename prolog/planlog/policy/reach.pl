:- module(planlog_policy_reach, [closure/3, reversed/2, in_row/2, row_bits/2, bit_member/2]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> Which steps a step reaches, without listing the pairs

Steps are numbered from 1. A step's row is `none`, or row(Low, High, Shift, Holes): all steps from Low to High but
those whose bit is set in Holes << Shift. A chain has no holes, so its rows have a fixed size. The most tangled
graph takes one bit for each pair of steps.
*/

:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(lists), [member/2, numlist/3, reverse/2]).

%!  closure(+Direction, +Edges:compound, -Rows:compound) is det.
%
%   Argument N of Edges lists the steps next to step N, which all lie in Direction: `earlier` or `later`.

closure(Direction, Edges, Rows) :-
    compound_name_arity(Edges, _, Count),
    compound_name_arity(Rows, rows, Count),
    ( numlist(1, Count, Upwards) -> true ; Upwards = [] ),
    ( Direction == earlier -> Steps = Upwards ; reverse(Upwards, Steps) ),
    maplist(fill_row(Edges, Rows), Steps).

fill_row(Edges, Rows, Step) :-
    arg(Step, Edges, Next),
    arg(Step, Rows, Row),
    (   Next == []
    ->  Row = none
    ;   Next = [Only], arg(Only, Rows, Known), extended(Known, Only, Row)
    ->  true
    ;   foldl(add_reach(Rows), Next, 0, Bits),
        bits_row(Bits, Row)
    ).

extended(none, Step, row(Step, Step, 0, 0)).
extended(row(Low, High, Shift, Holes), Step, Row) :-
    (   Step =:= High + 1 -> Row = row(Low, Step, Shift, Holes)
    ;   Step =:= Low - 1 -> Row = row(Step, High, Shift, Holes)
    ).

add_reach(Rows, Step, Before, After) :-
    arg(Step, Rows, Row),
    row_bits(Row, Bits),
    After is Before \/ Bits \/ (1 << Step).

bits_row(Bits, row(Low, High, Shift, Holes)) :-
    Low is lsb(Bits),
    High is msb(Bits),
    Missing is ((2 << High) - (1 << Low)) xor Bits,
    ( Missing =:= 0 -> Shift = 0 ; Shift is lsb(Missing) ),
    Holes is Missing >> Shift.

%!  reversed(+Edges:compound, -Reversed:compound) is det.

reversed(Edges, Reversed) :-
    findall(To-From, ( arg(From, Edges, Next), member(To, Next) ), Pairs),
    compound_name_arity(Edges, Name, Count),
    length(Empty, Count),
    maplist(=([]), Empty),
    compound_name_arguments(Reversed, Name, Empty),
    maplist(add_edge(Reversed), Pairs).

add_edge(Edges, From-To) :-
    arg(From, Edges, Next),
    setarg(From, Edges, [To|Next]).

%!  in_row(+Step:integer, +Row) is semidet.

in_row(Step, row(Low, High, Shift, Holes)) :-
    Step >= Low,
    Step =< High,
    ( Step < Shift -> true ; getbit(Holes, Step - Shift) =:= 0 ).

%!  row_bits(+Row, -Bits:integer) is det.

row_bits(none, 0).
row_bits(row(Low, High, Shift, Holes), Bits) :-
    Bits is ((2 << High) - (1 << Low)) xor (Holes << Shift).

%!  bit_member(-Step:integer, +Bits:integer) is nondet.
%
%   Highest first. Halving keeps the cost of one member from growing with the size of the set.

bit_member(Step, Bits) :-
    bit_member(Bits, 0, Step).

bit_member(Bits, Base, Step) :-
    Bits > 0,
    Top is msb(Bits),
    (   Top < 48
    ->  (   Step is Base + Top
        ;   Rest is Bits xor (1 << Top),
            bit_member(Rest, Base, Step)
        )
    ;   Half is Top // 2,
        (   Upper is Bits >> Half,
            Middle is Base + Half,
            bit_member(Upper, Middle, Step)
        ;   Lower is Bits /\ ((1 << Half) - 1),
            bit_member(Lower, Base, Step)
        )
    ).
