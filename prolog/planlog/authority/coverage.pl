:- module(planlog_coverage, [coverage/5, passes/1, cover_detail/2]).
:- encoding(utf8).

/** <module> The rule of spec.pl, tuned for long plans

The host's pairs go into a trie, and stored releases onto a shelf. tests/prolog/spec.plt holds the two forms equal.
*/

:- use_module(library(lists), [member/2]).
:- autoload(releases, [shelved/2, shelf_cover/6]).

%!  coverage(+Mode:atom, +Effects:list, +Authority, -Covers:list, -Gap:atom) is det.
%
%   Gap is `missing` if a known pair is not covered, or else `unknown` if a target is not known, or else `none`.

coverage(plan, Effects, _, Covers, none) :-
    !,
    findall(planned, member(_, Effects), Covers).
coverage(_, Effects, authority(Vouched, Stored, Now), Covers, Gap) :-
    % A variable would match every target.
    ( ground(Effects-Vouched-Stored) -> true ; throw(error(instantiation_error, _)) ),
    ( Stored == [] -> Shelf = empty ; shelved(Stored, Shelf) ),
    setup_call_cleanup(trie_new(Trie),
                       ( entered(Vouched, Trie), covers(Effects, Trie, Now, Shelf, Covers) ),
                       trie_destroy(Trie)),
    sort(Covers, Distinct),
    (   member(Cover, Distinct), Cover \== unknown, \+ passes(Cover) -> Gap = missing
    ;   memberchk(unknown, Distinct) -> Gap = unknown
    ;   Gap = none
    ).

entered([], _).
entered([Pair|Pairs], Trie) :-
    trie_update(Trie, Pair, true),
    entered(Pairs, Trie).

covers([], _, _, _, []).
covers([Effect|Effects], Trie, Now, Shelf0, [Cover|Covers]) :-
    Effect = effect(Name, Target, Seen),
    ( trie_lookup(Trie, Name-Target, _) -> Vouched = [Name-Target] ; Vouched = [] ),
    (   Shelf0 \== empty              -> shelf_cover(Effect, Vouched, Now, Cover, Shelf0, Shelf)
    ;   Target == unknown             -> Shelf = empty, Cover = unknown
    ;   get_dict(checked_as, Seen, Earlier), Earlier \== Target
                                      -> Shelf = empty, Cover = moved
    ;   Vouched \== []                -> Shelf = empty, Cover = vouched
    ;   get_dict(issuer, Seen, Rule)  -> Shelf = empty, Cover = issued(Rule)
    ;   Shelf = empty, Cover = missing
    ),
    covers(Effects, Trie, Now, Shelf, Covers).

%!  passes(+Cover) is semidet.

passes(planned).
passes(vouched).
passes(stored(_)).
passes(issued(_)).

%!  cover_detail(+Cover, -Detail:atom) is det.
%
%   The word that a report has for it.

cover_detail(planned, 'planned-only') :- !.
cover_detail(unknown, 'target-unknown') :- !.
cover_detail(moved, 'release-stale') :- !.
cover_detail(missing, 'release-missing') :- !.
cover_detail(lapsed(unreviewed, _), 'content-unreviewed') :- !.
cover_detail(lapsed(Why, _), Detail) :-
    !,
    ( ( Why = stale(_) ; Why == changed ) -> Detail = 'release-stale' ; atom_concat('release-', Why, Detail) ).
cover_detail(Cover, 'exact-release') :-
    passes(Cover).
