:- module(planlog_names, [repeated_names/2, resolve_names/2]).
:- encoding(utf8).

/** <module> Names of steps and results

Names stay strings throughout, so that none from a plan becomes an atom.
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
    setup_call_cleanup(trie_new(Places),
                       ( entered(Names, 0, Places), found(References, Places) ),
                       trie_destroy(Places)).

entered([], _, _).
entered([Name|Names], Index, Places) :-
    ( trie_lookup(Places, Name, _) -> true ; trie_insert(Places, Name, Index) ),
    Next is Index + 1,
    entered(Names, Next, Places).

found([], _).
found([Name-Index|References], Places) :-
    ( trie_lookup(Places, Name, Found) -> Index = Found ; Index = none ),
    found(References, Places).

numbered(Names, Sorted) :-
    numbered(Names, 0, Pairs),
    keysort(Pairs, Sorted).

numbered([], _, []).
numbered([Name|Names], Index, [Name-Index|Pairs]) :-
    Next is Index + 1,
    numbered(Names, Next, Pairs).
