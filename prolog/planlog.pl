:- module(planlog, [check_plan/3, why/3, ready/3, small_plan/2, explore/4, covers/3]).
:- encoding(utf8).

/** <module> Plans, proofs and policies

This is the knowledge base that decides planlog's real runs. It needs no Python, reads no file but a policy that you name,
and performs nothing. `planlog prolog` starts swipl with it loaded.

    ?- check_plan([delete('./a.txt'), run([make])], [releases([release(delete, 'a.txt')])], V).
    V = verdict(held, [check(s1, delete, "a.txt", 'exact-release'), check(s2, run, "make", 'release-missing')], []).

A plan is a list of steps, each `Op` or `Name = Op`, or a `plan_graph(steps(...), depends_on(...))`. It is data, and is never
called. Atoms and strings are one text. In answers, names are atoms and targets are strings.

What a design doc can claim is a query too, such as `plan_native(Op)` or `expert_ops(write, Ops)`.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(assoc), [get_assoc/3, list_to_assoc/2]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [member/2, nth0/3]).
:- use_module(planlog/authority/coverage, [cover_detail/2, coverage/5]).
:- use_module(planlog/library/checking).
:- use_module(planlog/library/explore).
:- use_module(planlog/library/options).
:- use_module(planlog/library/small_plans).
:- use_module(planlog/library/terms).
:- use_module(planlog/library/vocabulary).
:- use_module(planlog/library/why, [check_proof/3]).
:- reexport(planlog/library/why, [print_proof/1]).
:- reexport(planlog/specs/claims).
:- reexport(planlog/ops,
            [ op_arity/2, op_named/2, op_route/2, op_effect_class/2, op_capability/2, op_summary/2, op_result/2,
              expert_owned/2, direct_tool/1
            ]).
:- reexport(planlog/authority/experts, [expert_contract/4, delegation_depth/1]).
:- reexport(planlog/authority/capabilities, [granted/2]).
:- reexport(planlog/language/graph, [dependency_graph/2, step_after/3, unordered_writes/3]).
:- reexport(planlog/library/requests).
:- reexport(planlog/wire, [outcome/5, evaluate/2, op_table/2, expert_mapping_faults/2]).

%!  check_plan(@Plan, +Options:list, -Verdict) is det.
%
%   Verdict is verdict(Status, Checks, Errors), as `planlog.check` answers. Status is `planned`, `covered`, `held`, `denied`
%   or `invalid`. Checks has check(Step, Effect, Target, Detail) for each effect. Errors has error(Kind, Step, Message), where
%   Step is `none` for a fault of the whole plan. A faulty plan or policy is such a verdict. Options are:
%
%     - mode(+Mode)
%       `execute`, the default, or `plan`, which needs no release.
%     - releases(+List)
%       Each is release(Effect, Target). There are none by default.
%     - caps(+Names)
%       The ops and tools that are granted. By default all are.
%     - policy(+Source)
%       A file, or text(Text).
%     - inputs(+List)
%       Each is Name = Value, for `input(Name)` in the plan.
%     - unconfined(+Boolean)
%       Whether commands run without a sandbox, which is part of their targets.
%
%   @error instantiation_error if an option is not ground. A variable in a release would match every target.
%   @error domain_error(planlog_option, Option) for an unknown one, and a type or existence error for a bad value.

check_plan(Plan, Options, Verdict) :-
    judged(Plan, Options, _, Checked),
    check_verdict(Checked, Found),
    Verdict = Found.

%!  why(@Plan, +Options:list, -Proof) is det.
%
%   Proof is the tree behind check_plan/3's verdict. Each node is proof(Claim, Because), and print_proof/1 prints it. The
%   root claims verdict(Status). Below it is step(Id, Op) for each step, and below that:
%
%     - op_route(Op, Route)
%     - granted(Capability), or its negation
%     - rule(Head, File:Line) for a `deny` or `issue` rule that applies, with the goals that made it hold
%     - error(Kind, Step, Message) for any other fault
%     - check(Effect, Target, Detail), with the release that covers it, or its negation

why(Plan, Options, Proof) :-
    judged(Plan, Options, Given, Checked),
    check_proof(Checked, Given, Found),
    Proof = Found.

judged(Plan, Options, Given, Checked) :-
    check_defaults(Defaults),
    given_options(Options, Defaults, Given),
    once(plan_check(Plan, Given, Checked)).

%!  ready(@Plan, +Done:list, ?Step:atom) is nondet.
%
%   Step is not in Done, and all the steps that it depends on are. Steps come in the order in which they would run.
%
%   @error domain_error(valid_plan, Plan), with the first fault as its message.
%   @error existence_error(step, Id) if Done names no step of Plan.

ready(Plan, Done, Step) :-
    must_be(list(nonvar), Done),
    maplist(text_string, Done, Completed),
    once(term_steps(Plan, Result)),
    (   Result = faults([error(_, _, Message)|_])
    ->  throw(error(domain_error(valid_plan, Plan), context(ready/3, Message)))
    ;   Result = steps(Steps)
    ),
    findall(Id-Place, ( nth0(Place, Steps, Each), get_dict(id, Each, Id) ), Pairs),
    list_to_assoc(Pairs, Places),
    maplist(place_done(Places), Completed, Marks),
    sort(Marks, Distinct),
    dict_pairs(Finished, done, Distinct),
    findall(Ready, ( nth0(Place, Steps, Each), is_ready(Finished, Place, Each), atom_string(Ready, Each.id) ), All),
    ( string(Step) -> atom_string(Name, Step) ; Name = Step ),
    member(Name, All).

place_done(Places, Id, Place-true) :-
    ( get_assoc(Id, Places, Place) -> true ; atom_string(Name, Id), existence_error(step, Name) ).

is_ready(Finished, Place, Step) :-
    \+ get_dict(Place, Finished, _),
    forall(member(Required, Step.requires), get_dict(Required, Finished, _)).

%!  small_plan(+Options:list, -Plan) is nondet.
%
%   Plan is each valid plan that can be made from a few paths, commands and branches, shortest first. Options are:
%
%     - steps(+Most)
%       3 by default.
%     - policy(+Source)
%       Draw on what this policy names, and what lies next to that, as explore/4 does.
%     - paths(+Paths), commands(+Commands), branches(+Names)
%       Use just these. A command is a list of words. Without them or a policy there is one plain value of each.
%     - ops(+Names)
%       Use only these ops.
%     - graphs(+Boolean)
%       Also give plans with steps that do not wait for each other.
%     - flows(+Boolean)
%       Also let a step take an earlier one's result.

small_plan(Options, Plan) :-
    Defaults = options{steps: 3, policy: none, paths: drawn, commands: drawn, branches: drawn, ops: all, graphs: false, flows: false},
    given_options(Options, Defaults, Given),
    findall(Program, ( Given.policy \== none, sound_program(Given.policy, Program) ), Programs),
    vocabulary(Programs, Drawn),
    findall(Key-Value, ( member(Key, [paths, commands, branches]), get_dict(Key, Given, Value), Value \== drawn ), Chosen),
    ( Given.ops == all -> Named = Chosen ; Named = [named-Given.ops|Chosen] ),
    put_dict(Named, Drawn, Vocabulary),
    vocabulary_moves(Vocabulary, Given.ops, Moves),
    ( Given.graphs == true -> Order = graphs ; Order = chains ),
    between(1, Given.steps, Length),
    picks(Moves, freedom(Order, Given.flows), Length, Picks),
    picks_plan(Picks, Found),
    Plan = Found.

%!  explore(+Policy, +Against, +Options:list, -Result) is det.
%
%   Looks for the shortest plan that Policy does not deny and Against does. Each is a file, or text(Text). Options are
%   steps(Most), by default 3, and time_limit(Seconds), by default 60. Result is one of these, where Tried counts the plans:
%
%     - found(Plan, Tried)
%     - none(Tried), which is no proof: only paths, commands and branches near those of the policies were tried
%     - timeout(Length, Tried), if all the plans shorter than Length were tried, and no more
%
%   @error domain_error(sound_policy, Policy), with the first fault as its message.

explore(Policy, Against, Options, Result) :-
    given_options(Options, options{steps: 3, time_limit: 60}, Given),
    maplist(source_policy, [Policy, Against], [Lenient, Strict]),
    once(( exploration(Lenient, Strict, Given, Event), Event = done(Found) )),
    Result = Found.

%!  covers(+Releases:list(pair), +Steps:list(pair), -Details:list(atom)) is det.
%
%   The release predicate on Effect-Target pairs of atoms or strings: each step is `exact-release` or
%   `release-missing`. A variable is an error, as it would match everything.

covers(Releases, Steps, Details) :-
    must_be(list(pair), Releases),
    must_be(list(pair), Steps),
    maplist(texts, Releases, Released),
    maplist(texts, Steps, Wanted),
    findall(effect(Effect, Target, seen{}), member(Effect-Target, Wanted), Effects),
    coverage(execute, Effects, authority(Released, [], 0), Covers, _),
    maplist(cover_detail, Covers, Details).

texts(Effect-Target, EffectText-TargetText) :-
    text_to_string(Effect, EffectText),
    text_to_string(Target, TargetText).
