:- module(planlog_small_plans, [vocabulary_moves/3, picks/4, picks_steps/2, picks_plan/2]).
:- encoding(utf8).

/** <module> Every valid plan of a few steps, from a vocabulary

A move is a step that was checked once by itself, with the facts that a policy sees of it. A plan is then a list of picks,
pick(Number, Move, Ancestors, Sources), which needs no further check. Steps are counted from 0.
*/

:- use_module(library(apply), [convlist/3, exclude/3, foldl/5, maplist/3]).
:- use_module(library(lists), [last/2, list_to_set/2, member/2, nth0/3, numlist/3, reverse/2, subset/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../ops', [op_example/3]).
:- use_module('../policy/paths', [under/2]).
:- use_module(checking).

%!  vocabulary_moves(+Vocabulary:dict, +Ops, -Moves:list) is det.
%
%   Ops is a list of names, or `all`. A move is move(Term, Facts, Taker). If the step can take an earlier one's result,
%   Taker is taker(Value, Term, Facts) for that form of it, and otherwise `none`. A step that no host would allow is left out.

vocabulary_moves(Vocabulary, Ops, Moves) :-
    findall(Term, ( step_term(Vocabulary, Term), functor(Term, Op, _), ( Ops == all -> true ; memberchk(Op, Ops) ) ), All),
    list_to_set(All, Terms),
    convlist(move, Terms, Moves).

step_term(Vocabulary, Term) :-
    member(Text, Vocabulary.paths),
    atom_string(Path, Text),
    member(Term, [delete(Path), edit(Path, x), create(Path, x), read(Path)]).
step_term(Vocabulary, create(other, copy(Path))) :-
    Vocabulary.copies == true,
    member(Text, Vocabulary.paths),
    atom_string(Path, Text).
step_term(Vocabulary, run(Command)) :-
    member(Texts, Vocabulary.commands),
    maplist(atom_string, Words, Texts),
    ( Command = Words ; member(Option, Vocabulary.options), Command = command(Words, [Option]) ).
step_term(Vocabulary, sync_remote(Action)) :-
    member(RemoteText, Vocabulary.remotes),
    atom_string(Remote, RemoteText),
    (   member(BranchText, Vocabulary.branches),
        atom_string(Branch, BranchText),
        member(Action, [push(Remote, Branch), op(push(Remote, Branch), [hooks]), pull(Remote, Branch)])
    ;   member(TagText, Vocabulary.tags),
        atom_string(Tag, TagText),
        Action = push(Remote, tag(Tag))
    ;   Action = fetch(Remote)
    ).
step_term(Vocabulary, tool(Name, Target, x)) :-
    member(NameText, Vocabulary.tools),
    member(TargetText, Vocabulary.targets),
    maplist(atom_string, [Name, Target], [NameText, TargetText]).
step_term(_, search(x, all)).
step_term(Vocabulary, Term) :-
    member(Op, Vocabulary.named),
    \+ memberchk(Op, [delete, edit, create, read, run, sync_remote, tool, search]),
    op_example(Op, Text, _),
    term_string(Term, Text).

move(Term, move(Term, Facts, Taker)) :-
    last_facts([Term], Facts),
    (   taking(Term, Value, Taking),
        giving(read(x), s1, Text),
        copy_term(Value-Taking, Text-Tried),
        last_facts([read(x), Tried], TakingFacts)
    ->  Taker = taker(Value, Taking, TakingFacts)
    ;   Taker = none
    ).

last_facts(Plan, Facts) :-
    check_defaults(Defaults),
    plan_check(Plan, Defaults.put(mode, plan), checked(planned, Steps, _, _)),
    last(Steps, Step),
    findall(Key-Value, ( member(Key, [op, effects, reads, writes, copies, accesses]), get_dict(Key, Step, Value) ), Pairs),
    dict_pairs(Facts, step, Pairs).

taking(edit(Path, _), Value, edit(Path, Value)).
taking(create(Path, x), Value, create(Path, Value)).
taking(tool(Name, Target, _), Value, tool(Name, Target, Value)).
taking(run([true]), Value, run([true, Value])).

giving(read(_), Id, expr(field(input(Id), text))).
giving(run(_), Id, expr(field(input(Id), stdout))).
giving(diff(_, _), Id, expr(field(input(Id), unified))).
giving(search(_, _), Id, expr(field(field(field(input(Id), matches), 0), text))).
giving(tool(_, _, _), Id, expr(field(input(Id), value))).

%!  picks(+Moves:list, +Freedom, +Length:integer, -Picks:list) is nondet.
%
%   Freedom is freedom(Order, Flows). Order is `sets` for one order of each choice of steps, `chains` for every order, and
%   `graphs` for partial orders too, which come last. With Flows `true`, a step may take the result of one before it.

picks(Moves, freedom(Order, Flows), Length, Picks) :-
    findall(Number-Move, nth0(Number, Moves, Move), Numbered),
    shape(Order, Length, Shape),
    fill(Shape, Numbered, Order, Flows, [], Picks).

% For each step, all the steps that it waits for.
shape(Order, Length, Shape) :-
    Last is Length - 1,
    numlist(0, Last, Places),
    foldl(ancestry(Order), Places, Shape, [], _).

ancestry(Order, Place, Ancestors, Before, [Place-Ancestors|Before]) :-
    findall(Earlier, member(Earlier-_, Before), All),
    (   Order == graphs
    ->  sublist(All, Ancestors),
        forall(( member(Earlier-Theirs, Before), memberchk(Earlier, Ancestors) ), subset(Theirs, Ancestors))
    ;   Ancestors = All
    ).

sublist([], []).
sublist([Item|Items], Chosen) :-
    ( Chosen = [Item|Rest] ; Chosen = Rest ),
    sublist(Items, Rest).

fill([], _, _, _, Placed, Picks) :-
    reverse(Placed, Numbered),
    pairs_values(Numbered, Picks).
fill([Ancestors|Shape], Moves, Order, Flows, Placed, Picks) :-
    least_number(Placed, Order, Ancestors, Place, Least),
    member(Number-Move, Moves),
    Number >= Least,
    \+ clashes(Move, Ancestors, Placed),
    (   Sources = []
    ;   Flows == true,
        Move = move(_, _, taker(_, _, _)),
        member(Source, Ancestors),
        memberchk(Source-pick(_, move(Giver, _, _), _, _), Placed),
        \+ \+ giving(Giver, _, _),
        Sources = [Source]
    ),
    fill(Shape, Moves, Order, Flows, [Place-pick(Number, Move, Ancestors, Sources)|Placed], Picks).

% Two neighbours whose order says nothing are tried in one order only.
least_number([], _, _, 0, 0).
least_number([Before-pick(Number, _, _, _)|_], Order, Ancestors, Place, Least) :-
    Place is Before + 1,
    ( Order \== sets, memberchk(Before, Ancestors) -> Least = 0 ; Least = Number ).

clashes(move(_, Facts, _), Ancestors, Placed) :-
    member(Place-pick(_, move(_, Others, _), _, _), Placed),
    \+ memberchk(Place, Ancestors),
    member(Path, Facts.writes),
    member(Other, Others.writes),
    ( under(Path, Other) ; under(Other, Path) ).

%!  picks_steps(+Picks:list, -Steps:list) is det.
%
%   The plan as a policy sees it.

picks_steps(Picks, Steps) :-
    foldl(pick_step, Picks, Steps, 1, _).

pick_step(pick(_, move(_, Plain, Taker), Ancestors, Sources), Step, Number, Next) :-
    ( Sources == [] -> Facts = Plain ; Taker = taker(_, _, Facts) ),
    string_concat(s, Number, Id),
    put_dict(step{id: Id, requires: Ancestors, sources: Sources}, Facts, Step),
    Next is Number + 1.

%!  picks_plan(+Picks:list, -Plan) is det.
%
%   The plan as a term: a list if it is a chain, and otherwise a plan_graph.

picks_plan(Picks, Plan) :-
    maplist(pick_term(Picks), Picks, Terms),
    (   forall(nth0(Place, Picks, pick(_, _, Ancestors, _)), length(Ancestors, Place))
    ->  Plan = Terms
    ;   findall(step(Id, Op, Term, Id), ( nth0(Place, Terms, Term), place_id(Place, Id), functor(Term, Op, _) ), Steps),
        findall(Dependency, dependency(Picks, Dependency), Dependencies),
        Plan = plan_graph(steps(Steps), depends_on(Dependencies))
    ).

pick_term(_, pick(_, move(Term, _, _), _, []), Term) :-
    !.
pick_term(Picks, pick(_, move(_, _, Taker), _, [Source]), Term) :-
    copy_term(Taker, taker(Value, Term, _)),
    nth0(Source, Picks, pick(_, move(Giver, _, _), _, _)),
    place_id(Source, Id),
    once(giving(Giver, Id, Value)).

dependency(Picks, depends_on(Id, Ids)) :-
    nth0(Place, Picks, pick(_, _, Ancestors, _)),
    exclude(is_implied(Picks, Ancestors), Ancestors, Direct),
    msort(Direct, [First|Others]),
    maplist(place_id, [Place, First|Others], [Id|Ids]).

is_implied(Picks, Ancestors, Place) :-
    member(Ancestor, Ancestors),
    nth0(Ancestor, Picks, pick(_, _, Theirs, _)),
    memberchk(Place, Theirs).

place_id(Place, Id) :-
    Number is Place + 1,
    atom_concat(s, Number, Id).
