:- module(planlog_policy_facts,
          [ stated/2, restated/3, forget_facts/0, viewed/3, plan_view/2, plan_size/2, fact/2, ignored/1, one_effect/2,
            step_number/2, step_owner/2, step_id/3, step_count/2, reach_row/4
          ]).
:- encoding(utf8).

/** <module> The facts about one plan

They are clauses, because only clauses are indexed on whichever argument a rule happens to know. So a thread has the
facts of one plan at a time. The tables behind `after` and `flows` are made when a rule first needs them.

A step is a dict. These keys are always there:

  - id, op
  - effects: Name-Target, with "?" for what is not known yet
  - reads, writes: canonical paths
  - requires, sources: the earlier steps that it depends on and takes results from, counted from 0

These may be:

  - read_as, written_as: its paths as the plan spells them, where a link leads elsewhere
  - copies: the paths that it copies. They are read by a step of their own, whose result it takes
  - changed: the paths that its commands have changed
  - ignored: those of all these paths that are ignored
  - passed: the commands that have passed on the very files that it sends or lands
  - due: `true` for a push whose turn has come
*/

:- use_module(library(apply), [maplist/3, maplist/5]).
:- use_module(library(lists), [member/2]).
:- use_module(library(terms), [term_size/2]).
:- use_module('../authority/target_words').
:- use_module('../ops', [op_route/2]).
:- use_module(paths, [canonical/2]).
:- use_module(reach).

:- thread_local step/3, effect/4, reads/2, writes/2, read_as/2, written_as/2, changed/2, ignored/2, passed/2, due/1,
                source_of/2.

%!  stated(+Steps:list, -Plan) is semidet.
%
%   Makes these the facts, until forget_facts/0.

stated(Steps, plan(Ids, Requires, Sources, tables(none, none, none, none), Size, deny)) :-
    forget_facts,
    length(Steps, Count),
    compound_name_arity(Numbers, numbers, Count),
    phrase(numbered(Steps, 1, 1, Numbers), Nodes),
    maplist(node, Nodes, IdList, RequireList, SourceList),
    compound_name_arguments(Ids, ids, IdList),
    compound_name_arguments(Requires, edges, RequireList),
    compound_name_arguments(Sources, edges, SourceList),
    term_size(Steps, Size).

node(node(Id, Requires, Sources), Id, Requires, Sources).

numbered([], _, _, _) --> [].
numbered([Step|Steps], Place, First, Numbers) -->
    { step{id: Id, op: Op, requires: Required, sources: Used} :< Step,
      maplist(earlier_step(Numbers), Required, Requires),
      maplist(earlier_step(Numbers), Used, Sources)
    },
    (   { get_dict(copies, Step, _) }
    ->  { string_concat(Id, " (source)", Source),
          assertz(step(Source, "read", First)),
          assertz(source_of(Id, Source)),
          succ(First, Number)
        },
        [node(Source, Requires, Sources), node(Id, [First], [First])]
    ;   { Number = First },
        [node(Id, Requires, Sources)]
    ),
    { assertz(step(Id, Op, Number)),
      add_facts(Step),
      arg(Place, Numbers, Number),
      succ(Place, NextPlace),
      succ(Number, Next)
    },
    numbered(Steps, NextPlace, Next, Numbers).

earlier_step(Numbers, Index, Number) :-
    succ(Index, Place),
    arg(Place, Numbers, Number),
    nonvar(Number).

add_facts(Step) :-
    get_dict(id, Step, Id),
    forall(( get_dict(Key, Step, Value), told(Key, Id, Value, Fact) ), assertz(Fact)).

told(effects, Id, Effects, effect(Id, Name, Plain, Target)) :-
    member(Name-Target, Effects),
    ( Name == "run" -> without_hosts(Target, Plain) ; Plain = Target ).
told(reads, Id, Paths, reads(Id, Path)) :- member(Path, Paths).
told(writes, Id, Paths, writes(Id, Path)) :- member(Path, Paths).
told(read_as, Id, Paths, read_as(Reader, Path)) :- ( source_of(Id, Reader) -> true ; Reader = Id ), member(Path, Paths).
told(written_as, Id, Paths, written_as(Id, Path)) :- member(Path, Paths).
told(copies, Id, Paths, reads(Source, Path)) :- source_of(Id, Source), member(Path, Paths).
told(changed, Id, Paths, changed(Id, Path)) :- member(Path, Paths).
told(ignored, Id, Paths, ignored(Id, Path)) :- member(Path, Paths).
told(passed, Id, Commands, passed(Id, Plain)) :- member(Command, Commands), without_hosts(Command, Plain).
told(due, Id, true, due(Id)).

%!  restated(+Steps:list, +Plan, -Ids:list) is semidet.
%
%   These steps of Plan are now known to do this. Their order and data flow are as before. Ids names them and the
%   steps that read for them.

restated(Steps, Plan, Ids) :-
    forall(member(Step, Steps), ( step_number(Step.id, _), ( get_dict(copies, Step, _) -> source_of(Step.id, _) ; true ) )),
    findall(Id, ( member(Step, Steps), ( Id = Step.id ; source_of(Step.id, Id) ) ), Ids),
    forall(member(Id, Ids), forget_facts(Id)),
    forall(member(Step, Steps), add_facts(Step)),
    term_size(Steps, More),
    plan_size(Plan, Before),
    Size is Before + More,
    nb_setarg(5, Plan, Size).

%!  forget_facts is det.

forget_facts :-
    retractall(step(_, _, _)),
    retractall(source_of(_, _)),
    forget_facts(_).

forget_facts(Id) :-
    retractall(effect(Id, _, _, _)),
    retractall(reads(Id, _)),
    retractall(writes(Id, _)),
    retractall(read_as(Id, _)),
    retractall(written_as(Id, _)),
    retractall(changed(Id, _)),
    retractall(ignored(Id, _)),
    retractall(passed(Id, _)),
    retractall(due(Id)).

%!  viewed(+Plan, +View, -Viewed) is det.
%!  plan_view(+Plan, -View) is det.
%
%   To `deny`, a path also has the name that was written. To `issue` it has only the real one, and to only(Id, Effect)
%   that step has no other effect.

viewed(plan(Ids, Requires, Sources, Tables, Size, _), View, plan(Ids, Requires, Sources, Tables, Size, View)).

plan_view(plan(_, _, _, _, _, View), View).

%!  plan_size(+Plan, -Words:integer) is det.

plan_size(plan(_, _, _, _, Size, _), Size).

%!  fact(+Fact, +Plan) is nondet.

fact(step(Id, Op), _) :- step(Id, Op, _).
fact(effect(Id, Effect, Target), Plan) :- shown_effect(Plan, Id, Effect, Target).
fact(reads(Id, Path), Plan) :- ( reads(Id, Path) ; plan_view(Plan, deny), read_as(Id, Path) ).
fact(writes(Id, Path), Plan) :- ( writes(Id, Path) ; plan_view(Plan, deny), written_as(Id, Path) ).
fact(changes(Id, Path), Plan) :- ( fact(writes(Id, Path), Plan) ; changed(Id, Path) ).
fact(after(Late, Early), Plan) :- reaches(after, Plan, Late, Early).
fact(flows(Early, Late), Plan) :- reaches(flows, Plan, Late, Early).
fact(passed_on(Id, Command), Plan) :- ( passed(Id, Command) ; will_have_run(Plan, Id, Command) ).
fact(words(Id, Words), Plan) :- line_target(Plan, Id, Target), target_words(Target, _, Found), Words = Found.
fact(option(Id, Name), Plan) :- option(Plan, Id, Name, _).
fact(option(Id, Name, Value), Plan) :- option(Plan, Id, Name, Value), Value \== none.
fact(host(Id, Host), Plan) :- fact(option(Id, "network", List), Plan), split_string(List, ",", "", All), member(Host, All).
fact(plan_native(Op), Plan) :- fact(op_route(Op, "plan_native"), Plan).
fact(op_route(Op, Route), _) :- op_route(Name/_, How), atom_string(Name, Text), Op = Text, route_name(How, Route).

route_name(plan_native, "plan_native").
route_name(expert(_), "expert_owned").
route_name(host_tool, "host_tool").

% Where a rule leaves the effect open, only the plan can tell whether './a' is a path or a command.
shown_effect(Plan, Id, Effect, Written) :-
    (   viewed_effect(Plan, Id, Effect, Written, _)
    ;   string(Written),
        canonical(Written, Target),
        Target \== Written,
        writes(Id, Target),
        viewed_effect(Plan, Id, Effect, Target, _)
    ).

viewed_effect(Plan, Id, Effect, Plain, Target) :-
    effect(Id, Effect, Plain, Target),
    ( plan_view(Plan, only(Id, Pair)) -> Pair == Effect-Target ; true ).

line_target(Plan, Id, Target) :-
    member(Effect, ["run", "sync_remote"]),
    viewed_effect(Plan, Id, Effect, _, Target).

option(Plan, Id, Name, Value) :-
    line_target(Plan, Id, Target),
    string_code(1, Target, 0'[),
    target_words(Target, Options, _),
    member(Option, Options),
    option_parts(Option, FoundName, FoundValue),
    Name-Value = FoundName-FoundValue.

% A command that fails blocks the push, and the policy is asked again when the push is due.
will_have_run(Plan, Id, Command) :-
    effect(Id, "sync_remote", _, Target),
    \+ due(Id),
    ( target_words(Target, _, [Verb|_]) -> Verb == "push" ; true ),
    effect(Earlier, "run", Command, _),
    reaches(after, Plan, Id, Earlier).

%!  ignored(+Path:string) is semidet.
%
%   A command is judged by the ignore rules that held when it started, so one that changed the path unignored outweighs
%   all that say otherwise.

ignored(Path) :-
    once(ignored(_, Path)),
    \+ ( changed(Id, Path), \+ ignored(Id, Path) ).

reaches(Relation, Plan, Late, Early) :-
    (   var(Late), nonvar(Early)
    ->  reached(Relation-later, Plan, Early, Late)
    ;   reached(Relation-earlier, Plan, Late, Early)
    ).

reached(Table, Plan, From, To) :-
    step(From, _, Start),
    reach_row(Table, Plan, Start, Row),
    (   var(To)
    ->  row_bits(Row, Bits),
        bit_member(End, Bits),
        step_id(Plan, End, To)
    ;   step_number(To, End),
        in_row(End, Row)
    ).

%!  one_effect(+Id:string, -View) is nondet.
%
%   The step has several effects, and in View it has just one of them.

one_effect(Id, only(Id, Pair)) :-
    findall(Effect-Target, effect(Id, Effect, _, Target), [First, Second|Others]),
    member(Pair, [First, Second|Others]).

%!  step_number(+Id, -Number:integer) is semidet.

step_number(Id, Number) :-
    string(Id),
    step(Id, _, Number),
    !.

%!  step_owner(+Id:string, -Owner:string) is det.
%
%   The step of the plan that Id is, or reads for.

step_owner(Id, Owner) :-
    ( source_of(Copy, Id) -> Owner = Copy ; Owner = Id ).

%!  step_id(+Plan, +Number:integer, -Id:string) is det.

step_id(plan(Ids, _, _, _, _, _), Number, Id) :-
    arg(Number, Ids, Id).

%!  step_count(+Plan, -Count:integer) is det.

step_count(plan(Ids, _, _, _, _, _), Count) :-
    compound_name_arity(Ids, _, Count).

%!  reach_row(+Table, +Plan, +Number:integer, -Row) is det.
%
%   Table is Relation-Direction: the steps that are `earlier` or `later` than this one by `after` or `flows`.

reach_row(Relation-Direction, plan(_, Requires, Sources, Tables, _, _), Number, Row) :-
    ( Relation == after -> Edges = Requires, Base = 1 ; Edges = Sources, Base = 3 ),
    ( Direction == earlier -> Slot = Base ; Slot is Base + 1 ),
    (   arg(Slot, Tables, none)
    ->  ( Direction == earlier -> Next = Edges ; reversed(Edges, Next) ),
        closure(Direction, Next, Made),
        nb_setarg(Slot, Tables, Made)
    ;   true
    ),
    arg(Slot, Tables, Rows),
    arg(Number, Rows, Row).
