:- module(planlog_verdict, [case_verdict/2, plan_outcome/5, summary/2]).
:- encoding(utf8).

/** <module> The verdict on a plan, or on one step at its admission

A case states what was seen of a plan and its workspace. All that follows from it is decided here, in one pass.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(capabilities).
:- use_module(coverage).
:- use_module(experts).
:- use_module(paths).
:- autoload(drafts, [draft_fault/2, in_draft/2]).
:- autoload(messages, [worded_faults/2]).
:- autoload(target_words, [without_hosts/2]).

%!  case_verdict(+Case:dict, -Verdict) is det.
%
%   Verdict is verdict(Outcome, Faults, Covers), with a cover for each effect. A fault is
%   fault(Class, Kind, Step, Message, Hint), and one of the whole plan has the step `none`.

case_verdict(Given, verdict(Outcome, Worded, Covers)) :-
    put_dict(Given,
             case{ mode: execute,           % or `plan`, or `review`
                   staged: false, unconfined: false,
                   plans: [],               % plan(Grants, Depth, [Step-Use]) for the plan and each child
                   experts: unasked,        % or experts(HostedOps, model | no_model)
                   size: size(0, unlimited),
                   guard: [], paths: [],    % as in paths.pl; in a draft, the guard holds drafted(Workspace)
                   findings: [],            % the classes of the faults that were found before
                   effects: [], vouched: [], stored: [], now: 0     % as in spec.pl
                 },
             Case),
    path_faults(Case.paths, Case.guard, AllPathFaults),
    sort(1, @<, AllPathFaults, PathFaults),             % the first of each step is enough
    (   memberchk(drafted(_), Case.guard)
    ->  maplist(in_draft, Case.effects, Effects),
        findall(Fault, draft_fault(Case, Fault), PlaceFaults, PathFaults)
    ;   Effects = Case.effects,
        PlaceFaults = PathFaults
    ),
    findall(Fault, plan_fault(Case, Fault), Faults, PlaceFaults),
    ( Faults == [] -> Worded = [] ; worded_faults(Faults, Worded) ),
    findall(Class, member(fault(Class, _, _, _, _), Worded), Classes, Case.findings),
    coverage(Case.mode, Effects, authority(Case.vouched, Case.stored, Case.now), Covers, Gap),
    plan_outcome(Case.mode, Classes, Gap, Case.staged, Outcome).

plan_fault(Case, none-too_many_steps(Steps, Most)) :-
    Case.size = size(Steps, Most),
    Most \== unlimited,
    Steps > Most.
plan_fault(Case, none-hosts_unconfined(Target)) :-
    Case.unconfined == true,
    member(effect("run", Target, _), Case.effects),
    string(Target),
    \+ without_hosts(Target, Target).
plan_fault(Case, Step-Fault) :-
    member(plan(Grants, Depth, Uses), Case.plans),
    member(Step-Use, Uses),
    (   capability_fault(Use, Grants, Fault)
    ;   expert_fault(Use, Case.experts, Fault)
    ;   Use = caps(_),
        delegation_depth(Most),
        Depth >= Most,
        Fault = too_deep(Most)
    ).

%!  plan_outcome(+Mode:atom, +Classes:list(atom), +Gap:atom, +Staged:boolean, -Outcome:atom) is det.
%
%   The first that applies. A plan that does not fit is not put up for review, as its diff would not be the true one.
%   An unknown target comes after a misfit, which is often the reason that it is unknown.

plan_outcome(Mode, Classes, Gap, Staged, Outcome) :-
    (   memberchk(invalid, Classes)     -> Outcome = invalid
    ;   memberchk(denied, Classes)      -> Outcome = denied
    ;   Mode == plan                    -> Outcome = planned
    ;   memberchk(unavailable, Classes) -> Outcome = unavailable
    ;   Mode == review, Classes \== []  -> Outcome = misfit
    ;   Gap == missing                  -> Outcome = held
    ;   Classes \== []                  -> Outcome = misfit
    ;   Gap == unknown, Staged \== true -> Outcome = held
    ;   Outcome = covered
    ).

%!  summary(?Outcome:atom, ?Summary:string) is nondet.

summary(planned, "Pure plan produced; no effects admitted.").
summary(covered, "Every effect has an exact release.").
summary(held,    "Execution held; at least one exact release is missing.").
