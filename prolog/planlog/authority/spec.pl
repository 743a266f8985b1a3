:- module(planlog_spec, [plain_covers/3, cover/3, spent/3, lapse/4]).
:- encoding(utf8).

/** <module> The rule: every effect needs an exact release

Texts are strings and are compared whole, so no prefix, pattern or neighbour covers.

    effect(Name, Target, seen{plan, step, run, content, pins, last_effect, issuer, unshown, disturbed, checked_as})
    authority(Vouched, Stored, Now)                                 % the host's pairs; the ledger's, newest first
    release{id, pair, review, left, expires, revoked, trusted, seq} % a standing release has the review `none`
    review{plan, step, run, content, pins}                          % what a person was shown

`seen` has only the keys that are known. Nothing covers a target that has moved since its run was checked.
*/

:- use_module(library(lists), [member/2, select/4]).

%!  plain_covers(+Effects:list, +Authority, -Covers:list) is det.
%
%   Each effect takes the first cover that there is, and leaves to the later ones what it has not spent.

plain_covers([], _, []).
plain_covers([Effect|Effects], authority(Vouched, Stored, Now), [Cover|Covers]) :-
    once(cover(Effect, authority(Vouched, Stored, Now), Cover)),
    spent(Cover, Stored, Left),
    plain_covers(Effects, authority(Vouched, Left, Now), Covers).

%!  cover(+Effect, +Authority, -Cover) is multi.
%
%   A review is spent first, so that it cannot cover a second run. After that, whatever uses up the least.

cover(effect(_, unknown, _), _, unknown).
cover(effect(_, Target, Seen), _, moved) :- Seen.get(checked_as) \== Target.
cover(Effect, Authority, stored(Id)) :- in_force(R, Effect, Authority), R.review \== none, Id = R.id.
cover(effect(Name, Target, _), authority(Vouched, _, _), vouched) :- memberchk(Name-Target, Vouched).
cover(Effect, Authority, stored(Id)) :- in_force(R, Effect, Authority), R.left == unlimited, Id = R.id.
cover(Effect, Authority, stored(Id)) :- in_force(R, Effect, Authority), Id = R.id.
cover(effect(_, _, Seen), _, issued(Rule)) :- seen{issuer: Rule} :< Seen.
cover(Effect, Authority, lapsed(Why, Id)) :- names(R, Effect, Authority), objection(R, Effect, Authority, Why), Id = R.id.
cover(_, _, missing).

in_force(R, Effect, Authority) :- names(R, Effect, Authority), \+ objection(R, Effect, Authority, _).

names(R, effect(Name, Target, Seen), authority(_, Stored, _)) :-
    member(R, Stored),
    R.pair == Name-Target,
    ( R.review == none -> true ; seen{plan: R.review.plan, step: R.review.step} :< Seen ).

objection(R, effect(_, _, Seen), Authority, Why) :-
    (   lapse(R, Seen.get(run, none), Authority, Why)
    ;   R.review \== none, differs(R.review, R.seq, Seen, Why)
    ;   memberchk(R.id, Seen.get(unshown, [])), Why = unreviewed     % a push that fails the rule of pushes.pl
    ).

%!  lapse(+Release, +Run, +Authority, -Why) is nondet.
%
%   A later review of a step takes the place of an earlier one. But within Run, only another review of Run does.

lapse(R, _, _, invalid) :- R.trusted \== true.
lapse(R, _, _, revoked) :- R.revoked \== false.
lapse(R, _, _, spent) :- R.left \== unlimited, R.left =< 0.
lapse(R, _, authority(_, _, Now), expired) :- Now >= R.expires.
lapse(R, Run, authority(_, Stored, _), superseded) :-
    R.review \== none,
    member(Later, Stored),
    Later.seq > R.seq, Later.trusted == true, Later.pair == R.pair, Later.review \== none,
    review{plan: R.review.plan, step: R.review.step} :< Later.review,
    ( Run \== none, R.review.run == Run -> Later.review.run == Run ; true ).

differs(Review, Seq, Seen, stale(Pin)) :-
    seen{pins: Present, last_effect: Last} :< Seen,
    member(Pin-Digest, Review.pins),
    ( string_concat("start:", Name, Pin) -> true ; Name = Pin ),
    ( Last > Seq, holds_until_first_effect(Pin) -> Name \== Pin, memberchk(Name, Seen.get(disturbed, [])) ; true ),
    ( memberchk(Name-Found, Present) -> Found \== Digest ; Digest \== "absent" ).
differs(Review, _, Seen, Why) :-
    Seen.get(content) \== Review.content,
    ( Review.content == none -> Why = unreviewed ; Why = changed ).

% The plan's own commands are meant to change these: the commit to push, the branch, what the review left unpinned, and
% a command's further arguments. The last two count again if somebody else has disturbed them while the run waited.
holds_until_first_effect(Pin) :- member(Kind, ["commit:", "branch:", "start:"]), string_concat(Kind, _, Pin).

%!  spent(+Cover, +Stored:list, -Left:list) is det.

spent(stored(Id), Stored, Left) :-
    select(R, Stored, Less, Left), R.id == Id, R.left \== unlimited,
    !,
    Uses is R.left - 1,
    Less = R.put(left, Uses).
spent(_, Stored, Stored).
