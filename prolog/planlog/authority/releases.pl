:- module(planlog_releases, [shelved/2, shelf_cover/6, release_states/3]).
:- encoding(utf8).

/** <module> Stored releases, filed so that the rule is shown only the few that could name an effect */

:- use_module(library(apply), [maplist/3]).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2, put_assoc/4]).
:- use_module(library(lists), [append/3]).
:- use_module(library(pairs), [group_pairs_by_key/2, map_list_to_pairs/3]).
:- use_module(spec).

%!  shelved(+Releases:list, -Shelf) is det.

shelved(Releases, Shelf) :-
    map_list_to_pairs(slot, Releases, Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Slots),
    list_to_assoc(Slots, Shelf).

slot(Release, Slot) :-
    ( Release.review == none -> Slot = standing(Release.pair) ; review_slot(Release.pair, Release.review, Slot) ).

review_slot(Pair, Scope, Slot) :-
    Slot = reviewed(Scope.get(step, none), Pair, Scope.get(plan, none)).

in_slot(Slot, Shelf, Releases) :-
    ( get_assoc(Slot, Shelf, Found) -> Releases = Found ; Releases = [] ).

%!  shelf_cover(+Effect, +Vouched:list, +Now:integer, -Cover, +Shelf0, -Shelf) is det.

shelf_cover(Effect, Vouched, Now, Cover, Shelf0, Shelf) :-
    Effect = effect(Name, Target, Seen),
    review_slot(Name-Target, Seen, Slot),
    in_slot(Slot, Shelf0, Reviewed),
    in_slot(standing(Name-Target), Shelf0, Standing),
    append(Reviewed, Standing, Both),
    sort(seq, @>=, Both, Stored),
    once(cover(Effect, authority(Vouched, Stored, Now), Cover)),
    spend(Cover, Slot, Reviewed, Shelf0, Shelf1),
    spend(Cover, standing(Name-Target), Standing, Shelf1, Shelf).

spend(Cover, Slot, Releases, Shelf0, Shelf) :-
    spent(Cover, Releases, Left),
    ( Left == Releases -> Shelf = Shelf0 ; put_assoc(Slot, Shelf0, Left, Shelf) ).

%!  release_states(+Releases:list, +Now:integer, -States:list(atom)) is det.
%
%   A state is `active` if the release could still cover anything, and otherwise says why not.

release_states(Releases, Now, States) :-
    shelved(Releases, Shelf),
    maplist(state(Shelf, Now), Releases, States).

state(Shelf, Now, Release, State) :-
    slot(Release, Slot),
    in_slot(Slot, Shelf, Alike),
    ( Release.review == none -> Run = none ; Run = Release.review.run ),
    ( lapse(Release, Run, authority([], Alike, Now), Why) -> State = Why ; State = active ).
