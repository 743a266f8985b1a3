:- module(planlog_language, [plan_reading/2, late_reading/3, clash_faults/4]).
:- encoding(utf8).

/** <module> Is this a plan?

One question checks the ops, their arguments, the graph and the dataflow, and finds every independent fault.
Modules that only some plans need are loaded when the first such plan comes.
*/

:- use_module(names).
:- use_module('../ops', [op_arity/2]).
:- use_module(sound).
:- use_module(term_forms).
:- autoload(arguments, [arguments//3]).
:- autoload(dataflow, [dataflow//5]).
:- autoload(dependencies, [clashing//2, dependencies//4, obliged//2, ordered//4]).
:- autoload(faults, [worded_faults/4]).

%!  plan_reading(+Written, -Reading) is det.
%
%   Written is written(Spelling, Ids, Binds, Ops, Arguments, Dependencies, Obliged). Binds is null if they are the Ids.
%   Dependencies is null if each step follows the one before, and otherwise holds Id-Ids. An op is null where Python
%   has already found the step unreadable.
%
%   Reading is faults(Faults) or plan(Normal, Shape, Flows). Normal holds each step's arguments, or 0 where they were
%   normal already. Shape is null for a chain as written, and otherwise graph(Requires, Order, IsChain).

plan_reading(Written, Reading) :-
    plan(Written, Plan, Faults, []),
    (   Faults == []
    ->  Reading = Plan
    ;   Written = written(Spelling, Ids, _, _, Arguments, _, _),
        worded_faults(Faults, Spelling, Ids-Arguments, Worded),
        Reading = faults(Worded)
    ).

plan(written(Spelling, Ids, Bound, Names, Arguments, Dependencies, Obliged), plan(Normal, Shape, Flows)) -->
    { atom_string(Style, Spelling), ( Bound == null -> Binds = Ids ; Binds = Bound ) },
    steps(Names, Arguments, Style, 0, Ops, Normal, Uses),
    distinct(Ids, Binds),
    (   { Dependencies == null }
    ->  { Shape = null, ( Uses == [] -> true ; chain(Ids, -1, Trusted) ) }
    ;   dependencies(Dependencies, Ids, Requires, Trusted),
        ordered(Requires, Trusted, steps(Ops, Arguments, Normal), Shape)
    ),
    ( { Uses == [] } -> { Flows = [] } ; dataflow(Uses, Binds, Ops, Trusted, Flows) ),
    ( { Obliged == [] } -> [] ; obliged(Obliged, Ids) ).

steps([], [], _, _, [], [], []) -->
    [].
steps([Name|Names], [Written|Arguments], Style, Step, [Op|Ops], [Answer|Normals], Uses) -->
    (   { op_name(Name, Op), spelled(Style, Written, Json) }
    ->  (   { sound(Op, Json, Normal) }
        ->  { Uses = More }
        ;   { arguments(Op, Json, Normal, Notes, []) },
            noted(Notes, Step),
            { memberchk(expression, Notes) -> Uses = [Step-Notes|More] ; Uses = More }
        ),
        { Normal == Written -> Answer = 0 ; Answer = Normal }
    ;   { Op = unknown, Answer = null, Uses = More },
        ( { Name == null } -> [] ; [at(["steps", Step, "op"], Step, unknown_op(Name, Written))] )
    ),
    { Next is Step + 1 },
    steps(Names, Arguments, Style, Next, Ops, Normals, More).

term_expansion(op_names, Clauses) :-
    findall(op_name(Name, Op), ( op_arity(Op, _), atom_string(Op, Name) ), Clauses).

op_names.

spelled(json, Json, Json).
spelled(term, Term, Json) :-
    term_arguments(Term, Json).

noted([], _) -->
    [].
noted([Note|Notes], Step) -->
    ( { Note = fault(At, Culprit, Reason) } -> [argument(Step, At, Culprit, Reason)] ; [] ),
    noted(Notes, Step).

% Steps with one id have one bind too unless they say otherwise, which is not a second fault.
distinct(Ids, Binds) -->
    { repeated_names(Ids, SameIds),
      ( Binds == Ids -> SameBinds = [] ; repeated_names(Binds, SameBinds) )
    },
    repeats(SameIds, "id"),
    ( { SameIds == SameBinds } -> [] ; repeats(SameBinds, "bind") ).

repeats([], _) -->
    [].
repeats([again(Name, First, Step)|Repeats], Key) -->
    [at(["steps", Step, Key], Step, repeated(Key, Name, First))],
    repeats(Repeats, Key).

chain([], _, []).
chain([_|Ids], Before, [Needs|Requires]) :-
    ( Before < 0 -> Needs = [] ; Needs = [Before] ),
    Step is Before + 1,
    chain(Ids, Step, Requires).

%!  late_reading(+Op:string, +Arguments, -Reading) is det.
%
%   Late values have taken the place of expressions in Arguments. Reading is arguments(Normal) or faults(Faults).

late_reading(Name, Written, Reading) :-
    steps([Name], [Written], json, 0, _, [Normal], _, Faults, []),
    (   Faults == []
    ->  Reading = arguments(Normal)
    ;   worded_faults(Faults, "late", []-[Written], Worded),
        Reading = faults(Worded)
    ).

%!  clash_faults(+Ids:list, +Requires:list, +Writes:list(pair), -Faults:list) is det.
%
%   Each write is Step-Path, with the path as the workspace resolves it.

clash_faults(Ids, Requires, Writes, Worded) :-
    clashing(Requires, Writes, Faults, []),
    ( Faults == [] -> Worded = [] ; worded_faults(Faults, "json", Ids-[], Worded) ).
