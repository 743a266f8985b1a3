:- module(planlog_policy_facts,
          [with_facts/3, fact/2, one_effect/3, step_number/2, step_id/3, step_count/2, reach_row/4]).
:- encoding(utf8).

/** <module> The facts about one plan

They are clauses for as long as one question takes, because only clauses are indexed on whichever argument a rule
happens to know. The tables behind `after` and `flows` are made when a rule first needs them.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(paths, [canonical/2]).
:- use_module(reach).

:- thread_local step/3, effect/3, reads/2, writes/2.
:- meta_predicate with_facts(+, -, 0).

%!  with_facts(+Steps:list, -Plan, :Goal) is semidet.
%
%   Each is step{id, op, effects, reads, writes, requires, sources}. An effect is Name-Target, and the last two count
%   earlier steps from 0.

with_facts(Steps, plan(Ids, Requires, Sources, tables(none, none, none, none), all), Goal) :-
    call_cleanup(( add_steps(Steps, 1, IdList, RequireList, SourceList),
                   compound_name_arguments(Ids, ids, IdList),
                   compound_name_arguments(Requires, edges, RequireList),
                   compound_name_arguments(Sources, edges, SourceList),
                   once(Goal)
                 ),
                 forget_steps).

add_steps([], _, [], [], []).
add_steps([Step|Steps], Number, [Id|Ids], [Rs|Requires], [Ss|Sources]) :-
    step{id: Id, op: Op, effects: Effects, reads: Reads, writes: Writes, requires: Required, sources: Used} :< Step,
    assertz(step(Id, Op, Number)),
    forall(member(Effect-Target, Effects), assertz(effect(Id, Effect, Target))),
    forall(member(Path, Reads), assertz(reads(Id, Path))),
    forall(member(Path, Writes), assertz(writes(Id, Path))),
    maplist(earlier_step(Number), Required, Rs),
    maplist(earlier_step(Number), Used, Ss),
    Next is Number + 1,
    !,
    add_steps(Steps, Next, Ids, Requires, Sources).

earlier_step(Number, Index, Earlier) :-
    succ(Index, Earlier),
    Earlier < Number.

forget_steps :-
    retractall(step(_, _, _)),
    retractall(effect(_, _, _)),
    retractall(reads(_, _)),
    retractall(writes(_, _)).

%!  fact(+Fact, +Plan) is nondet.

fact(step(Id, Op), _) :- step(Id, Op, _).
fact(effect(Id, Effect, Target), Plan) :- shown_effect(Plan, Id, Effect, Target).
fact(reads(Id, Path), _) :- reads(Id, Path).
fact(writes(Id, Path), _) :- writes(Id, Path).
fact(after(Late, Early), Plan) :- reaches(after, Plan, Late, Early).
fact(flows(Early, Late), Plan) :- reaches(flows, Plan, Late, Early).

% Where a rule leaves the effect open, only the plan can tell whether './a' is a path or a command.
shown_effect(plan(_, _, _, _, Shown), Id, Effect, Written) :-
    (   Target = Written,
        effect(Id, Effect, Target)
    ;   string(Written),
        canonical(Written, Target),
        Target \== Written,
        writes(Id, Target),
        effect(Id, Effect, Target)
    ),
    ( Shown = only(Id, Pair) -> Pair == Effect-Target ; true ).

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

%!  one_effect(+Plan, +Id:string, -Narrowed) is nondet.
%
%   The step has several effects, and Narrowed is the plan in which it has just one of them.

one_effect(plan(Ids, Requires, Sources, Tables, _), Id, plan(Ids, Requires, Sources, Tables, only(Id, Pair))) :-
    findall(Effect-Target, effect(Id, Effect, Target), [First, Second|Others]),
    member(Pair, [First, Second|Others]).

%!  step_number(+Id, -Number:integer) is semidet.

step_number(Id, Number) :-
    string(Id),
    step(Id, _, Number),
    !.

%!  step_id(+Plan, +Number:integer, -Id:string) is det.

step_id(plan(Ids, _, _, _, _), Number, Id) :-
    arg(Number, Ids, Id).

%!  step_count(+Plan, -Count:integer) is det.

step_count(plan(Ids, _, _, _, _), Count) :-
    compound_name_arity(Ids, _, Count).

%!  reach_row(+Table, +Plan, +Number:integer, -Row) is det.
%
%   Table is Relation-Direction: the steps that are `earlier` or `later` than this one by `after` or `flows`.

reach_row(Relation-Direction, plan(_, Requires, Sources, Tables, _), Number, Row) :-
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
