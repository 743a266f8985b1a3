:- encoding(utf8).
:- use_module(library(plunit)).
:- use_module('../../prolog/planlog/language/arguments').
:- use_module('../../prolog/planlog/language/examples').
:- use_module('../../prolog/planlog/language/graph').
:- use_module('../../prolog/planlog/language/language').
:- use_module('../../prolog/planlog/ops').
:- use_module('../../prolog/planlog/language/order').
:- use_module('../../prolog/planlog/language/shapes').
:- use_module('../../prolog/planlog/language/term_forms').

:- begin_tests(shapes).

test(every_op_has_a_shape_a_term_and_an_example, [forall(op_arity(Op, Arity))]) :-
    shape(Op, object(_, _)),
    length(Arguments, Arity),
    maplist(=("x"), Arguments),
    Term =.. [Op|Arguments],
    once(term_arguments(Term, _)),
    example(Op, term, _).

test(every_shape_that_is_used_is_defined, [forall(( shape(_, Definition), part(Definition, Shape) ))]) :-
    shape(Shape, _).

part(object(Required, Optional), Shape) :- ( member(_:Shape, Required) ; member(_:Shape, Optional) ).
part(Definition, Shape) :- member(Definition, [choice(Shapes), tuple(Shapes)]), member(Shape, Shapes).
part(Definition, Shape) :- member(Definition, [list(Shape, _), set(Shape), mapping(Shape)]).

test(defaults_go, Normal-Notes == {"command": ["make"]}-[]) :-
    once(phrase(arguments(run, {"command": "make", "cwd": "./", "network": false}, Normal), Notes)).

test(every_fault_is_noted,
     Reasons == [bad(empty, path), unknown_key(create, "mode"), missing_key(create, "content")]) :-
    once(phrase(arguments(create, {"path": "", "mode": 1}, _), Notes)),
    findall(Reason, member(fault(_, _, Reason), Notes), Reasons).

test(a_whole_plan, Reading == plan([{"path": "a"}], null, [])) :-
    once(plan_reading(written("term", ["s1"], ["s1"], ["delete"], [delete("./a")], null, []), Reading)).

:- end_tests(shapes).

:- begin_tests(graph).

test(the_first_written_of_the_ready_steps_runs, Result == order([1, 2, 0, 3])) :-
    once(run_order([[2], [], [1], []], Result)).

test(a_step_that_only_waits_for_a_cycle_is_not_in_it, Result == cycles([[1, 2]])) :-
    once(run_order([[1], [2], [1]], Result)).

test(a_cycle_has_no_graph, fail) :-
    dependency_graph([[0]], _).

test(a_diamond, Pairs == [1-0, 2-0, 3-0, 3-1, 3-2]) :-
    once(dependency_graph([[], [0], [0], [1, 2]], Graph)),
    findall(Later-Earlier, ( between(0, 3, Later), between(0, 3, Earlier), step_after(Graph, Later, Earlier) ), Pairs).

test(only_nested_paths_clash, Clashes == [clash(1-"a/b", 2-"a")]) :-
    once(dependency_graph([[], [0], [0], []], Graph)),
    once(unordered_writes(Graph, [0-"a", 1-"a/b", 2-"a", 3-"ab"], Clashes)).

:- end_tests(graph).
