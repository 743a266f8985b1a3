:- module(planlog_verdict, [verdict/2, outcome/5]).
:- encoding(utf8).

/** <module> The verdict on a plan, or on one step at its admission

Python has looked at the workspace and states what it saw as a Case (src/planlog/_core/cases.py). All that follows from
it is decided here, in one pass.
*/

:- use_module(library(lists), [member/2]).
:- use_module(capabilities).
:- use_module(coverage).
:- use_module(experts).
:- use_module(paths).
:- autoload(messages, [worded_faults/2]).

%!  verdict(+Case:list, -Verdict:list) is det.
%
%   Verdict is [Outcome, Summary, Faults, Details], with a [Class, Kind, Message, Hint, Step] for each fault. Where
%   every pair has the same detail, Details is just that, which saves a seventh of a long plan's verdict.

verdict([Mode, Staged, Plans, Experts, Size, Guard, Paths, Findings, Pairs, Vouched, Stored, Now],
        [OutcomeText, Summary, Worded, Told]) :-
    path_faults(Paths, Guard, AllPathFaults),
    sort(1, @<, AllPathFaults, PathFaults),             % the first of each step is enough
    findall(Fault, plan_fault(Plans, Experts, Size, Fault), Faults, PathFaults),
    (   Faults == []
    ->  Worded = []
    ;   worded_faults(Faults, Worded)
    ),
    findall(Class, member([Class|_], Worded), Classes, Findings),
    coverage(Mode, Pairs, [Vouched, Stored, Now], Details, Gap),
    outcome(Mode, Classes, Gap, Staged, Outcome),
    atom_string(Outcome, OutcomeText),
    ( sort(Details, [Only]), string(Only) -> Told = Only ; Told = Details ),
    ( summary(Outcome, Summary) -> true ; Summary = "" ).

plan_fault(_, _, [Steps, Most], null-too_many_steps(Steps, Most)) :-
    Most \== null,
    Steps > Most.
plan_fault(Plans, Experts, _, Step-Fault) :-
    member([Grants, Depth, Uses], Plans),
    member(Use, Uses),
    Use = [Step|_],
    (   capability_fault(Use, Grants, Fault)
    ;   expert_fault(Use, Experts, Fault)
    ;   Use = [_, "caps", _],
        delegation_depth(Most),
        Depth >= Most,
        Fault = too_deep(Most)
    ).

%!  outcome(+Mode:string, +Classes:list(string), +Gap:atom, +Staged:boolean, -Outcome:atom) is det.
%
%   The first that applies. An unknown target comes after a misfit, which is often the reason that it is unknown.

outcome(Mode, Classes, Gap, Staged, Outcome) :-
    (   memberchk("invalid", Classes)     -> Outcome = invalid
    ;   memberchk("denied", Classes)      -> Outcome = denied
    ;   Mode == "plan"                    -> Outcome = planned
    ;   memberchk("unavailable", Classes) -> Outcome = unavailable
    ;   Gap == missing                    -> Outcome = held
    ;   Classes \== []                    -> Outcome = misfit
    ;   Gap == unknown, Staged \== true   -> Outcome = held
    ;   Outcome = covered
    ).
