:- module(planlog_predicate, [evaluate/2]).
:- encoding(utf8).

/** <module> The release predicate by itself, for effects of any vocabulary
*/

:- use_module(library(lists), [member/2]).
:- use_module(coverage).
:- use_module(verdict, [outcome/5]).

%!  evaluate(+Input, -Answer:list) is det.
%
%   Input is [Mode, Steps, Releases], where a step and a release are each [Effect, Target]. Answer is
%   [Pass, Summary, Checks], with a [Name, Pass, Detail] for each step. Any other input has an answer that says so.

evaluate([Mode, Steps, Releases], [Pass, Summary, Checks]) :-
    ( Mode == "plan" ; Mode == "execute" ),
    pairs(Steps),
    pairs(Releases),
    !,
    coverage(Mode, Steps, [Releases, [], 0], Details, Gap),
    outcome(Mode, [], Gap, false, Outcome),
    summary(Outcome, Summary),
    ( Outcome == held -> Pass = false ; Pass = true ),
    checks(Steps, Details, Checks).
evaluate(_, [false, "Invalid plan input.", [["input-shape", false, "Expected mode, steps, and releases."]]]).

pairs(Pairs) :-
    is_list(Pairs),
    forall(member(Pair, Pairs), ( Pair = [Effect, Target], string(Effect), string(Target) )).

checks([], [], []).
checks([[Effect, Target]|Steps], [Detail|Details], [[Name, Pass, Detail]|Checks]) :-
    atomics_to_string([Effect, "@", Target], Name),
    ( passes(Detail) -> Pass = true ; Pass = false ),
    checks(Steps, Details, Checks).
