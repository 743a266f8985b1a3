:- use_module(library(plunit)).
:- use_module(library(random)).
:- use_module('../../prolog/planlog/authority/coverage').
:- use_module('../../prolog/planlog/authority/spec').

:- begin_tests(spec).

some(Most, Maker, Items) :-
    random_between(0, Most, Count),
    length(Items, Count),
    maplist(Maker, Items).

% A few values each, so that releases and effects meet often.
one(Choices, Choice) :- random_member(Choice, Choices).

pair(Name-Target) :- one(["run", "run", "edit"], Name), one(["a", "a", "a/"], Target).

scope(Tag, Scope) :-
    maplist(one, [["p", "p", "q"], ["s1", "s1", "s2"], [none, "r1", "r2"], ["c", "c", "d"], ["1", "1", "2"]],
            [Plan, Step, Run, Content, Digest]),
    one(["file:a", "start:file:a", "commit:main"], Pin),
    dict_create(Scope, Tag, [plan-Plan, step-Step, run-Run, content-Content, pins-[Pin-Digest]]).

effect(effect(Name, Target, Seen)) :-
    pair(Name-Known),
    one([Known, Known, Known, unknown], Target),
    scope(seen, Scope),
    random_between(0, 8, Last),
    one([_{}, _{}, _{issuer: policy}], Issuer),
    one([_{}, _{}, _{}, _{checked_as: "a"}, _{disturbed: ["file:a"]}, _{unshown: [1, 2, 3]}], Since),
    one([seen{}, Scope.put(last_effect, Last), Scope.put(last_effect, Last)], Base),
    Seen = Base.put(Issuer).put(Since).

release(release{id: Seq, seq: Seq, pair: Pair, review: Review, left: Left, expires: Expires, revoked: Revoked,
                trusted: Trusted}) :-
    pair(Pair),
    scope(review, Scope),
    maplist(one, [[none, Scope, Scope, Scope.put(content, none)], [0, 1, 1, 2, unlimited], [50, 99, 99, 99],
                  [true, false, false, false], [false, true, true, true]],
            [Review, Left, Expires, Revoked, Trusted]).

random_case(Effects, authority(Vouched, Stored, 50)) :-
    some(6, effect, Effects),
    some(1, pair, Vouched),
    some(10, release, Oldest),
    foldl([Release, Seq, Next]>>( get_dict(seq, Release, Seq), succ(Seq, Next) ), Oldest, 1, _),
    reverse(Oldest, Stored).

test(the_tuned_form_is_the_rule, Met == [changed, expired, invalid, issued, missing, moved, revoked, spent, stale,
                                         stored, unknown, unreviewed, vouched]) :-
    set_random(seed(1)),
    findall(Kind,
            ( between(1, 3000, _),
              random_case(Effects, Authority),
              plain_covers(Effects, Authority, Plain),
              coverage(execute, Effects, Authority, Tuned, Gap),
              assertion(Tuned == Plain),
              assertion(( Gap == none -> maplist(passes, Plain) ; \+ maplist(passes, Plain) )),
              member(Cover, Plain),
              ( Cover = lapsed(Why, _) -> functor(Why, Kind, _) ; functor(Cover, Kind, _) )
            ),
            Kinds),
    sort(Kinds, Met).

test(a_further_standing_release_never_holds_a_plan) :-
    set_random(seed(2)),
    forall(( between(1, 1500, _),
             random_case(Effects, authority(Vouched, Stored, Now)),
             coverage(execute, Effects, authority(Vouched, Stored, Now), _, none),
             release(Release),
             Release.seq = 11
           ),
           coverage(execute, Effects, authority(Vouched, [Release.put(review, none)|Stored], Now), _, none)).

:- end_tests(spec).
