:- module(planlog_names, [repeated_names/2, resolve_names/2]).
:- encoding(utf8).

/** <module> Names of steps and results

Sorting and merging stands in for a table, so that no name from a plan becomes an atom.
*/

%!  repeated_names(+Names:list(string), -Repeats:list) is det.
%
%   Each repeat is again(Name, First, Index), with the numbers of the two steps.

repeated_names(Names, Repeats) :-
    sort(Names, Distinct),
    length(Names, Count),
    (   length(Distinct, Count)
    ->  Repeats = []
    ;   numbered(Names, Sorted),
        repeats(Sorted, Repeats)
    ).

repeats([], []).
repeats([Name-First|Pairs], Repeats) :-
    (   Pairs = [Name-Index|Rest]
    ->  Repeats = [again(Name, First, Index)|More],
        repeats([Name-First|Rest], More)
    ;   repeats(Pairs, Repeats)
    ).

%!  resolve_names(+Names:list(string), +References:list(pair)) is det.
%
%   Binds the Index of each Name-Index to the first place of Name in Names, from 0, or to `none`.

resolve_names(_, []) :-
    !.
resolve_names(Names, References) :-
    numbered(Names, Known),
    keysort(References, Sorted),
    merged(Sorted, Known).

merged([], _).
merged([Name-Index|References], Known0) :-
    from(Known0, Name, Known),
    ( Known = [Name-Found|_] -> Index = Found ; Index = none ),
    merged(References, Known).

from([Other-_|Pairs], Name, Known) :-
    Other @< Name,
    !,
    from(Pairs, Name, Known).
from(Known, _, Known).

numbered(Names, Sorted) :-
    numbered(Names, 0, Pairs),
    keysort(Pairs, Sorted).

numbered([], _, []).
numbered([Name|Names], Index, [Name-Index|Pairs]) :-
    Next is Index + 1,
    numbered(Names, Next, Pairs).
