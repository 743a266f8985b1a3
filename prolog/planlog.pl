:- module(planlog, [covers/3]).
:- encoding(utf8).

/** <module> planlog's knowledge base, for plain swipl

    $ swipl prolog/planlog.pl
    ?- plan_native(Op).
    ?- expert_contract(edit/2, Expert, Capabilities, Inner).
    ?- covers([publish-'draft-8'], [publish-'draft-7'], Details).

Python loads the same modules one topic at a time, through planlog/door.pl.
*/

:- use_module(library(apply), [maplist/3]).
:- reexport(planlog/ops).
:- reexport(planlog/authority/experts, [expert_contract/4, delegation_depth/1]).
:- reexport(planlog/authority/capabilities, [granted/2]).
:- reexport(planlog/language/graph).
:- reexport(planlog/language/language).
:- reexport(planlog/authority/verdict, [case_verdict/2]).
:- reexport(planlog/wire).

%!  covers(+Releases:list(pair), +Steps:list(pair), -Details:list(atom)) is det.
%
%   The release predicate on Effect-Target pairs of atoms or strings: each step is `exact-release` or
%   `release-missing`. A variable is an error, as it would match everything.

covers(Releases, Steps, Details) :-
    maplist(texts, Releases, Released),
    maplist(texts, Steps, Wanted),
    evaluate(["execute", Wanted, Released], [_, _, Checks]),
    maplist(detail, Checks, Details).

texts(Effect-Target, [EffectText, TargetText]) :-
    text_to_string(Effect, EffectText),
    text_to_string(Target, TargetText).

detail([_, _, Text], Detail) :-
    atom_string(Detail, Text).
