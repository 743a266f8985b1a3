:- module(planlog_releases, [shelved/3, stored_detail/5, release_states/2]).
:- encoding(utf8).

/** <module> When a stored release covers a pair

A release is `[Id, Effect, Target, Scope, Left, Expires, Revoked, Trusted, Seq]`, where Left is its unspent uses or
`null` for any number. Scope is `null` for a standing release, and `[Binding, Part, Content, Pins, Run]` for a reviewed
one. Releases come newest first.

What is seen of a pair is `[Scope, Issued, LastEffect]`: its scope as it is now, in which Content and Pins are `null`
until they are known; whether a policy's rule issues it; and the Seq of its run's latest effect.
*/

:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [member/2]).

%!  shelved(+Releases:list, +Now:integer, -Shelf) is det.
%
%   Shelf holds the releases by what they are for, and counts the uses that earlier steps of the plan will spend.

shelved(Releases, Now, shelf(Slots, Now, Claimed)) :-
    empty_assoc(Claimed),
    slots(Releases, Slots).

slots([], Slots) :-
    empty_assoc(Slots).
slots([Release|Older], Slots) :-
    slots(Older, Slots0),
    Release = [_, Effect, Target, Scope|_],
    slot(Effect, Target, Scope, Slot),
    in_slot(Slot, Slots0, Others),
    put_assoc(Slot, Slots0, [Release|Others], Slots).

slot(Effect, Target, null, standing(Effect, Target)) :-
    !.
slot(Effect, Target, [Binding, Part|_], reviewed(Part, Effect, Target, Binding)).

in_slot(Slot, Slots, Releases) :-
    ( get_assoc(Slot, Slots, Found) -> Releases = Found ; Releases = [] ).

%!  stored_detail(+Pair:list, +Vouched:boolean, -Detail, +Shelf0, -Shelf) is det.
%
%   A reviewed release is spent first, so that it cannot cover a second run. After that, whatever uses up the least.

stored_detail([Effect, Target, Seen], Vouched, Detail, Shelf0, Shelf) :-
    Seen = [Scope, Issued, _],
    candidates(Effect, Target, Scope, Shelf0, Reviewed, Standing),
    (   first_cover(Reviewed, Seen, Shelf0, Release)
    ->  claim(Release, Detail, Shelf0, Shelf)
    ;   Vouched == true
    ->  Detail = "exact-release", Shelf = Shelf0
    ;   ( Release = [_, _, _, _, null|_] ; true ),
        first_cover(Standing, Seen, Shelf0, Release)
    ->  claim(Release, Detail, Shelf0, Shelf)
    ;   Issued == true
    ->  Detail = ["exact-release", null, null], Shelf = Shelf0
    ;   cause(Reviewed, Standing, Seen, Shelf0, Detail), Shelf = Shelf0
    ).

candidates(Effect, Target, Scope, shelf(Slots, _, _), Reviewed, Standing) :-
    in_slot(standing(Effect, Target), Slots, Standing),
    slot(Effect, Target, Scope, Slot),
    in_slot(Slot, Slots, Reviews),
    Scope = [_, _, _, _, Run],
    findall(Release, current_review(Reviews, Run, Release), Reviewed).

% A later review of a step takes the place of earlier ones, except of the latest that was made for this very run.
% A row that nobody trusted signed takes the place of nothing, but is kept to be named as the cause.
current_review(Reviews, _, Release) :-
    Release = [_, _, _, _, _, _, _, Trusted, _],
    ( Trusted = true ; Trusted = false ),
    memberchk(Release, Reviews).
current_review(Reviews, Run, Release) :-
    Run \== null,
    Release = [_, _, _, [_, _, _, _, Run], _, _, _, true, _],
    memberchk(Release, Reviews).

first_cover(Releases, Seen, Shelf, Release) :-
    member(Release, Releases),
    \+ fault(Release, Seen, Shelf, _, _),
    !.

claim([Id|_], ["exact-release", Id, null], shelf(Slots, Now, Claimed0), shelf(Slots, Now, Claimed)) :-
    claims(Id, Claimed0, Count0),
    Count is Count0 + 1,
    put_assoc(Id, Claimed0, Count, Claimed).

claims(Id, Claimed, Count) :-
    ( get_assoc(Id, Claimed, Found) -> Count = Found ; Count = 0 ).

% The newest release for the pair is the one that its user has in mind.
cause(Reviewed, Standing, Seen, Shelf, Cause) :-
    findall(Seq-Release, ( ( member(Release, Reviewed) ; member(Release, Standing) ),
                           Release = [_, _, _, _, _, _, _, _, Seq] ), Dated),
    (   sort(1, @>=, Dated, [_-Newest|_]),
        fault(Newest, Seen, Shelf, Detail, Pin)
    ->  Newest = [Id|_],
        Cause = [Detail, Id, Pin]
    ;   Cause = "release-missing"
    ).

fault(Release, _, Shelf, Detail, null) :-
    lapse(Release, Shelf, State),
    string_concat("release-", State, Detail).
fault([_, _, _, [_, _, _, Pins, _], _, _, _, _, Seq], [[_, _, _, Present, _], _, Last], _, "release-stale", Name) :-
    Present \== null,
    member([Name, Digest], Pins),
    \+ ( Last > Seq, lapses_at_first_effect(Name) ),
    \+ pin_holds(Name, Digest, Present).
fault([_, _, _, [_, _, Shown|_]|_], [[_, _, Content|_]|_], _, Detail, null) :-
    Content \== null,
    Content \== Shown,
    ( Shown == null -> Detail = "content-unreviewed" ; Detail = "release-stale" ).

% The plan's own commands are meant to change these: the commit to push, the branch, and what the review left unpinned.
lapses_at_first_effect(Name) :-
    member(Prefix, ["commit:", "branch:", "start:"]),
    string_concat(Prefix, _, Name).

pin_holds(Name, Digest, Present) :-
    ( string_concat("start:", Seen, Name) -> true ; Seen = Name ),
    (   memberchk([Seen, Found], Present)
    ->  Found == Digest
    ;   Digest == "absent"
    ).

lapse([_, _, _, _, _, _, _, Trusted, _], _, "invalid") :-
    Trusted \== true.
lapse([_, _, _, _, _, _, Revoked, _, _], _, "revoked") :-
    Revoked \== false.
lapse([Id, _, _, _, Left|_], shelf(_, _, Claimed), "spent") :-
    Left \== null,
    claims(Id, Claimed, Count),
    Count >= Left.
lapse([_, _, _, _, _, Expires|_], shelf(_, Now, _), "expired") :-
    Now >= Expires.

%!  release_states(+Request:list, -States:list(string)) is det.
%
%   Request is [Releases, Now]. A state says whether the release could still cover anything, and if not, why.

release_states([Releases, Now], States) :-
    shelved(Releases, Now, Shelf),
    findall(State, ( member(Release, Releases), once(state(Release, Shelf, State)) ), States).

state(Release, Shelf, State) :-
    lapse(Release, Shelf, State).
state(Release, Shelf, "superseded") :-
    Release = [_, Effect, Target, Scope|_],
    Scope \== null,
    candidates(Effect, Target, Scope, Shelf, Reviewed, _),
    \+ memberchk(Release, Reviewed).
state(_, _, "active").
