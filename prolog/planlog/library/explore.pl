:- module(planlog_explore, [exploration/4]).
:- encoding(utf8).

/** <module> Look for the shortest plan that one policy lets through and another denies

Only what the policies can tell apart is varied. If neither asks about order, one order of each choice of steps is enough.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/2, member/2]).
:- use_module('../authority/paths', [path_faults/3]).
:- use_module('../policy/facts', [forget_facts/0, stated/2]).
:- use_module('../policy/policy', [plan_ruling/4, program_asks/2, program_hides/2]).
:- use_module(checking, [sound_program/2, unsound_policy/3]).
:- use_module(small_plans).
:- use_module(vocabulary).

seconds_between_reports(0.25).

%!  exploration(+Policy, +Against, +Options:dict, -Event) is multi.
%
%   The policies are as source_policy/2 gives them, and Options has `steps` and `time_limit`. The events, in order:
%
%     - searching(Vocabulary, Moves, Freedom): what the plans are made of, and how many different steps that gives
%     - progress(Length, Tried), any number of times
%     - done(Result), with Result as explore/4 describes it

exploration(Policy, Against, Options, Event) :-
    get_time(Start),
    Deadline is Start + Options.time_limit,
    maplist(sound_program, [Policy, Against], Programs),
    vocabulary(Programs, Vocabulary),
    vocabulary_moves(Vocabulary, all, Moves),
    freedom(Programs, Freedom),
    (   length(Moves, Count),
        Event = searching(Vocabulary, Count, Freedom)
    ;   maplist(judge(Moves), [Policy, Against], [Lenient, Strict]),
        Tally = tally(0, Start),
        (   between(1, Options.steps, Length),
            picks(Moves, Freedom, Length, Picks),
            tried(Picks, Lenient, Strict, Length, Deadline, Tally, Event)
        ;   arg(1, Tally, Tried),
            Event = done(none(Tried))
        ),
        ( Event = done(_) -> !, forget_facts ; true )
    ).

freedom(Programs, freedom(Order, Flows)) :-
    maplist(program_asks, Programs, Each),
    append(Each, Asked),
    ( memberchk(flows, Asked) -> Flows = true ; Flows = false ),
    (   ( memberchk(after, Asked) ; memberchk(passed_on, Asked) ) -> Order = graphs
    ;   Flows == true -> Order = chains
    ;   Order = sets
    ).

% Whether a policy hides a path does not depend on the rest of the plan.
judge(Moves, Policy, judge(Policy, Hidden)) :-
    sound_program(Policy, Program),
    program_hides(Program, Patterns),
    findall(hide(Pattern), member(Pattern, Patterns), Guard),
    findall(Touched,
            ( Guard \== [],
              member(move(_, Facts, _), Moves),
              member(Touched, Facts.accesses),
              Touched =.. [How, Path],
              Access =.. [How, step, Path],
              path_faults([Access], Guard, [_|_])
            ),
            Hidden).

% Fails for a plan that gives nothing to report.
tried(Picks, Lenient, Strict, Length, Deadline, Tally, Event) :-
    Tally = tally(Before, Reported),
    get_time(Now),
    (   Now >= Deadline
    ->  Event = done(timeout(Length, Before))
    ;   Tried is Before + 1,
        nb_setarg(1, Tally, Tried),
        (   is_hole(Picks, Lenient, Strict)
        ->  picks_plan(Picks, Plan),
            Event = done(found(Plan, Tried))
        ;   seconds_between_reports(Pause),
            Now >= Reported + Pause,
            nb_setarg(2, Tally, Now),
            Event = progress(Length, Tried)
        )
    ).

is_hole(Picks, Lenient, Strict) :-
    picks_steps(Picks, Steps),
    stated(Steps, Plan),
    once(denies(Strict, Steps, Plan)),
    \+ denies(Lenient, Steps, Plan).

denies(judge(_, [First|Others]), Steps, _) :-
    member(Step, Steps),
    member(Touched, Step.accesses),
    memberchk(Touched, [First|Others]).
denies(judge(policy(Name, Text, Program), _), _, Plan) :-
    catch(plan_ruling(Program, Plan, all, Conclusions), policy_faults(Faults), unsound_policy(Name, Text, Faults)),
    memberchk(denied(_, _, _), Conclusions).
