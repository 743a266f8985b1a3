:- module(planlog_coverage, [coverage/5, passes/1, summary/2]).
:- encoding(utf8).

/** <module> Exact release coverage

A pair is [Effect, Target], with `null` for a target that is not known yet. Texts are strings and are compared whole:
no prefix, pattern or neighbour covers. A pair that a stored release or a rule could cover has a third element, which
releases.pl reads.
*/

:- autoload(releases, [shelved/3, stored_detail/5]).

%!  coverage(+Mode:string, +Pairs:list, +Authority:list, -Details:list, -Gap) is det.
%
%   Authority is [Vouched, Stored, Now]: the pairs that the host vouches for, the ledger's releases, and its time.
%   Details has an entry for each pair. Gap is `missing` if a known pair is not covered, or else `unknown` if a
%   target is not known, or else `none`.

coverage("plan", Pairs, _, Details, none) :-
    planned(Pairs, Details).
coverage("execute", Pairs, [Vouched, Stored, Now], Details, Gap) :-
    must_be_ground(Pairs-Vouched-Stored),
    setup_call_cleanup(trie_new(Trie),
                       (   vouch(Vouched, Trie),
                           details(Pairs, Trie, unshelved(Stored, Now), Details, none, Gap)
                       ),
                       trie_destroy(Trie)).

% A variable would match every target.
must_be_ground(Term) :-
    (   ground(Term)
    ->  true
    ;   throw(error(instantiation_error, _))
    ).

planned([], []).
planned([_|Pairs], ["planned-only"|Details]) :-
    planned(Pairs, Details).

vouch([], _).
vouch([[Effect, Target]|Pairs], Trie) :-
    ( trie_insert(Trie, Effect-Target, true) -> true ; true ),
    vouch(Pairs, Trie).

details([], _, _, [], Gap, Gap).
details([[Effect, Target|Seen]|Pairs], Trie, Shelf0, [Detail|Details], Gap0, Gap) :-
    (   Target == null
    ->  Detail = "target-unknown",
        Shelf = Shelf0,
        ( Gap0 == none -> Gap1 = unknown ; Gap1 = Gap0 )
    ;   Seen == []
    ->  Shelf = Shelf0,
        (   trie_lookup(Trie, Effect-Target, _)
        ->  Detail = "exact-release", Gap1 = Gap0
        ;   Detail = "release-missing", Gap1 = missing
        )
    ;   ( trie_lookup(Trie, Effect-Target, _) -> Vouched = true ; Vouched = false ),
        ( Shelf0 = unshelved(Stored, Now) -> shelved(Stored, Now, Shelf1) ; Shelf1 = Shelf0 ),
        stored_detail([Effect, Target|Seen], Vouched, Detail, Shelf1, Shelf),
        ( passes(Detail) -> Gap1 = Gap0 ; Gap1 = missing )
    ),
    details(Pairs, Trie, Shelf, Details, Gap1, Gap).

%!  passes(+Detail) is semidet.

passes("planned-only").
passes("exact-release").
passes(["exact-release"|_]).

%!  summary(?Outcome:atom, ?Summary:string) is nondet.

summary(planned, "Pure plan produced; no effects admitted.").
summary(covered, "Every effect has an exact release.").
summary(held,    "Execution held; at least one exact release is missing.").
