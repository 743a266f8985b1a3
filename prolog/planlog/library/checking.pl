:- module(planlog_checking,
          [check_defaults/1, plan_check/3, check_verdict/2, sound_program/2, unsound_policy/3, policy_line/3]).
:- encoding(utf8).

/** <module> From a plan term to its verdict, with no workspace

This states the case that Python states for `planlog.check`, and verdict.pl decides it. A property test holds the two equal.
*/

:- use_module(library(apply), [maplist/3, maplist/4]).
:- use_module(library(lists), [append/2, member/2, nth0/3]).
:- use_module(library(pairs), [pairs_keys_values/3, pairs_values/2]).
:- use_module(library(solution_sequences), [distinct/2]).
:- use_module('../authority/coverage', [cover_detail/2]).
:- use_module('../authority/targets', [step_footprint/3, step_uses/3]).
:- use_module('../authority/verdict', [case_verdict/2]).
:- use_module('../language/language', [clash_faults/4]).
:- use_module('../language/objects').
:- use_module('../ops', [op_host_option/2]).
:- use_module(inputs).
:- use_module(terms).
:- autoload('../policy/policy', [program_hides/2, program_ruling/3]).

%!  check_defaults(-Options:dict) is det.

check_defaults(options{mode: execute, releases: [], caps: [], policy: none, inputs: [], unconfined: false}).

%!  plan_check(@Plan, +Options:dict, -Checked) is det.
%
%   Checked is checked(Outcome, Steps, Checks, Faults). Steps are as a policy sees them, with the key `uses` besides.
%   A check is check(Id, Effect, Target, Cover), and a fault is fault(Class, Kind, Id, Message). Ids are strings, or `none`.

plan_check(_, Options, checked(invalid, [], [], Faults)) :-
    Options.policy = unsound(Name, Text, Found),
    !,
    maplist(policy_fault(Name, Text), Found, Faults).
plan_check(Plan, Options, Checked) :-
    term_steps(Plan, Result),
    (   Result = faults(Errors)
    ->  findall(fault(invalid, Kind, Step, Message), member(error(Kind, Step, Message), Errors), Faults),
        Checked = checked(invalid, [], [], Faults)
    ;   Result = steps(Written),
        maplist(seen(Options), Written, Steps, Faults),
        steps_check(Steps, Faults, Options, Checked)
    ).

steps_check(Steps, StepFaults, Options, checked(Outcome, Steps, Checks, Faults)) :-
    findall(Fault, missing_input(Steps, Options.inputs, Fault), Missing),
    clashes(Steps, Clashes),
    ruling(Options.policy, Steps, Denials, Issued),
    append([Missing, Clashes, Denials|StepFaults], Findings),
    findall(Class, member(fault(Class, _, _, _), Findings), Classes),
    findall(Id-effect(Name, Target, Seen), step_effect(Steps, Issued, Id, Name, Target, Seen), Pairs),
    pairs_values(Pairs, Effects),
    findall(Access, step_access(Steps, Access), Accesses),
    first_uses(Steps, Uses),
    findall(hide(Pattern), hidden(Options.policy, Pattern), Guard),
    case_verdict(case{mode: Options.mode, plans: [plan(Options.caps, 0, Uses)], paths: Accesses, guard: Guard,
                      findings: Classes, effects: Effects, vouched: Options.releases, unconfined: Options.unconfined},
                 verdict(Outcome, Worded, Covers)),
    maplist(step_check, Pairs, Covers, Checks),
    findall(fault(Class, Kind, Id, Message), member(fault(Class, Kind, Id, Message, _), Worded), Faults, Findings).

% A step whose values do not fit still has its pair, with an unknown target.
seen(Options, Written, Step, Faults) :-
    step{id: Id, op: Name, args: Given, sources: Sources, inputs: Needed} :< Written,
    findall(Input-Value, ( member(Input, Needed), memberchk(Input-Value, Options.inputs) ), Inputs),
    filled_arguments(Name, Given, Inputs, Result),
    (   Result = arguments(Filled)
    ->  Faults = []
    ;   Result = faults([Kind-Message|_]),
        Filled = Given,
        ( Sources == [] -> Class = invalid ; Class = misfit ),
        Faults = [fault(Class, Kind, Id, Message)]
    ),
    atom_string(Op, Name),
    with_host_option(Options.unconfined, Op, Filled, Arguments),
    step_footprint(Op, Arguments, footprint(Pairs, Touched)),
    maplist(access, Touched, Accesses),
    step_uses(Op, Arguments, Uses),
    findall(Effect-Target, ( member(Effect-Known, Pairs), shown_target(Known, Target) ), Effects),
    findall(Path, member(read(Path), Touched), Reads),
    findall(Path, member(write(Path), Touched), Writes),
    put_dict(_{args: Arguments, pairs: Pairs, accesses: Accesses, uses: Uses, effects: Effects, reads: Reads, writes: Writes},
             Written, Seen),
    ( memberchk(copy(Source), Touched) -> put_dict(copies, Seen, [Source], Step) ; Step = Seen ).

% To the rules on paths, a copy reads its source.
access(Touched, Access) :-
    ( Touched = copy(Path) -> Access = read(Path) ; Access = Touched ).

with_host_option(true, Op, Arguments, Widened) :-
    op_host_option(Op, "unconfined"),
    !,
    object_members(Arguments, Members),
    members_object(["unconfined":true|Members], Widened).
with_host_option(_, _, Arguments, Arguments).

shown_target(Known, Target) :-
    ( Known == unknown -> Target = "?" ; Target = Known ).

missing_input(Steps, Inputs, fault(invalid, dangling_input, Id, Message)) :-
    member(Step, Steps),
    step{id: Id, inputs: Names} :< Step,
    member(Name, Names),
    \+ memberchk(Name-_, Inputs),
    format(string(Message), "No step binds ~w, and the option inputs([Name=Value]) does not give it.", [Name]).

% The language compared the paths as they are spelt. Inputs and `..` can bring others together.
clashes(Steps, Faults) :-
    findall(Id-Requires, ( member(Step, Steps), step{id: Id, requires: Requires} :< Step ), Pairs),
    pairs_keys_values(Pairs, Ids, Edges),
    findall(Index-Path, ( nth0(Index, Steps, Step), get_dict(writes, Step, [Path|_]) ), Writes),
    ( Writes = [_, _|_] -> clash_faults(Ids, Edges, Writes, Found) ; Found = [] ),
    findall(fault(invalid, unordered_writes, Id, Message),
            ( member(worded(_, Message, _, Index, _), Found), nth0(Index, Ids, Id) ),
            Faults).

ruling(none, _, [], issued{}).
ruling(policy(Name, Text, Program), Steps, Faults, Issued) :-
    catch(( program_ruling(Program, Steps, Conclusions), Broken = [] ), policy_faults(Broken), Conclusions = []),
    maplist(policy_fault(Name, Text), Broken, Unsound),
    findall(Fault, denial(Conclusions, Fault), Faults, Unsound),
    findall(Key-policy, ( member(issued(Id, _), Conclusions), atom_string(Key, Id) ), Pairs),
    sort(Pairs, Distinct),
    dict_pairs(Issued, issued, Distinct).

hidden(policy(_, _, Program), Pattern) :-
    program_hides(Program, Patterns),
    member(Pattern, Patterns).

denial(Conclusions, fault(denied, policy_denied, Id, Message)) :-
    member(denied(Step, Reason, _), Conclusions),
    ( Step == plan -> Id = none, What = plan ; Id = Step, What = step ),
    format(string(Message), "The policy denies this ~w: ~w", [What, Reason]).

policy_fault(Name, Text, fault(From-_, Fault, Hint), fault(invalid, invalid_policy, none, Message)) :-
    policy_line(Text, From, Line),
    format(string(Message), "~w:~d: ~w ~w", [Name, Line, Fault, Hint]).

%!  sound_program(+Policy, -Program) is det.
%!  unsound_policy(+Name, +Text, +Faults:list) is det.
%
%   Where there is no verdict to hold a policy's faults, the first is raised as a domain error.

sound_program(policy(_, _, Program), Program).
sound_program(unsound(Name, Text, Faults), _) :-
    unsound_policy(Name, Text, Faults).

unsound_policy(Name, Text, [First|_]) :-
    policy_fault(Name, Text, First, fault(_, _, _, Message)),
    throw(error(domain_error(sound_policy, Name), context(_, Message))).

%!  policy_line(+Text, +Offset:integer, -Line:integer) is det.

policy_line(Text, Offset, Line) :-
    ( Offset > 0, sub_string(Text, 0, Offset, _, Before) -> split_string(Before, "\n", "", Lines), length(Lines, Line) ; Line = 1 ).

step_effect(Steps, Issued, Id, Name, Target, Seen) :-
    member(Step, Steps),
    step{id: Id, pairs: Pairs} :< Step,
    atom_string(Key, Id),
    ( get_dict(Key, Issued, Issuer) -> Seen = seen{issuer: Issuer} ; Seen = seen{} ),
    member(Name-Target, Pairs).

step_access(Steps, Access) :-
    member(Step, Steps),
    step{id: Id, accesses: Accesses} :< Step,
    member(Touched, Accesses),
    Touched =.. [How, Path],
    Access =.. [How, Id, Path].

% Each use with the first step that makes it, so that a fault is named once.
first_uses(Steps, Uses) :-
    findall(Id-Use, distinct(Use, ( member(Step, Steps), step{id: Id, uses: All} :< Step, member(Use, All) )), Uses).

step_check(Id-effect(Name, Known, _), Cover, check(Id, Name, Target, Cover)) :-
    shown_target(Known, Target).

%!  check_verdict(+Checked, -Verdict) is det.
%
%   Verdict is as check_plan/3 describes it.

check_verdict(checked(Outcome, _, Covered, Faults), verdict(Status, Checks, Errors)) :-
    ( Outcome == misfit -> Status = invalid ; Status = Outcome ),
    maplist(shown_check, Covered, Checks),
    findall(error(Kind, Step, Message), ( member(fault(Outcome, Kind, Id, Message), Faults), atom_string(Step, Id) ), Errors).

shown_check(check(Id, Name, Target, Cover), check(Step, Effect, Target, Detail)) :-
    atom_string(Step, Id),
    atom_string(Effect, Name),
    cover_detail(Cover, Detail).
