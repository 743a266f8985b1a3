:- module(planlog_dataflow, [dataflow//5]).
:- encoding(utf8).

/** <module> Where the inputs of expressions come from */

:- use_module(graph, [dependency_graph/2, step_after/3]).
:- use_module(names, [resolve_names/2]).
:- use_module('../ops', [op_result/2]).
:- use_module(order, [indexed/2, slot/3]).
:- use_module(shapes, [shape/2]).

%!  dataflow(+Uses:list, +Binds:list, +Ops:list, +Requires, -Flows:list)// is det.
%
%   Uses holds Step-Notes for each step with an expression, and Flows has flow(Step, Sources, Inputs) for each of them.
%   Requires is `unknown` when the dependencies have faults of their own. The list that is described holds faults.

dataflow(Uses, Binds, Ops, Requires, Flows) -->
    { references(Uses, Resolved, References),
      resolve_names(Binds, References),
      indexed(Ops, Producers),
      ( References \== [], Requires \== unknown, dependency_graph(Requires, Graph) -> true ; Graph = unknown )
    },
    flows(Resolved, Producers, Graph, Flows).

references([], [], []).
references([Step-Notes|Uses], [Step-Sourced|Resolved], References) :-
    sourced(Notes, Sourced, References, Rest),
    references(Uses, Resolved, Rest).

sourced([], [], Rest, Rest).
sourced([Note|Notes], Sourced, References, Rest) :-
    (   Note = use(_, Name, _, _)
    ->  Sourced = [Note-Source|More],
        References = [Name-Source|Others]
    ;   Sourced = More,
        References = Others
    ),
    sourced(Notes, More, Others, Rest).

flows([], _, _, []) -->
    [].
flows([Step-Sourced|Resolved], Producers, Graph, [flow(Step, Sources, Inputs)|Flows]) -->
    uses(Sourced, Step, Producers, Graph, Steps, Names),
    { sort(Steps, Sources), sort(Names, Inputs) },
    flows(Resolved, Producers, Graph, Flows).

uses([], _, _, _, [], []) -->
    [].
uses([use(_, Name, _, _)-none|Uses], Step, Producers, Graph, Sources, [Name|Inputs]) -->
    !,
    uses(Uses, Step, Producers, Graph, Sources, Inputs).
uses([use(At, Name, Fields, Shape)-Source|Uses], Step, Producers, Graph, [Source|Sources], Inputs) -->
    (   { Graph \== unknown, \+ step_after(Graph, Step, Source) }
    ->  [argument(Step, At, Name, not_before(Name, Step, Source))]
    ;   { slot(Source, Producers, Op), op_result(Op, Result), misuse(Fields, Result, Op, Shape, Name, Culprit, Reason) }
    ->  [argument(Step, At, Culprit, Reason)]
    ;   []
    ),
    uses(Uses, Step, Producers, Graph, Sources, Inputs).

misuse([], Result, Op, Shape, Name, Name, whole_result(Name, Result)) :-
    Result = [_|_],
    \+ takes_object(Shape, Op, Result).
misuse([Key|Keys], Result, Op, Shape, Name, Culprit, Reason) :-
    Result \== any,
    (   field(Result, Key, Inner)
    ->  misuse(Keys, Inner, Op, Shape, Name, Culprit, Reason)
    ;   Culprit = Key,
        Reason = no_field(Op, Key, Result)
    ).

field([Field|Fields], Key, Inner) :-
    ( Field = Name-Nested -> true ; Name = Field, Nested = [] ),
    ( string(Key), atom_string(Name, Key) -> Inner = Nested ; field(Fields, Key, Inner) ).

takes_object(data, _, _).
takes_object(span, _, Result) :-
    memberchk(start_byte, Result).
takes_object(Shape, read, _) :-
    ( Shape == file_text ; shape(Shape, choice([file_text|_])) ).
