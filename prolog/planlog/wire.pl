:- module(planlog_wire, [answer/4]).
:- encoding(utf8).

/** <module> Python's one door into the knowledge base

A request and an answer are ground terms in the part of Prolog's syntax that is also JSON: strings, numbers, lists,
`{"key": Value, ...}`, `true`, `false` and `null`. Topics load on first use, so a command pays only for those it needs.
*/

% A file in the user's own library folder would otherwise shadow the standard library.
:- forall(( clause(user:file_search_path(Alias, app_config(lib)), _, Clause),
            memberchk(Alias, [library, autoload])
          ),
          erase(Clause)).

:- dynamic topic_state/2.

%!  answer(+Topic:atom, +Question:atom, +Request, -Text:string) is det.
%
%   Text is ["ok", Answer] when Question(Request, Answer) holds in the module of Topic. Failure and every
%   exception give another first element, so nothing that goes wrong here can be taken for an answer.

answer(Topic, Question, Request, Text) :-
    catch(reply(Topic, Question, Request, Reply), Error, error_reply(Error, Reply)),
    format(string(Text), '~W', [Reply, [quoted(true)]]).

reply(Topic, Question, Request, Reply) :-
    topic_module(Topic, Module),
    (   Question == ''
    ->  Reply = ["ok", null]
    ;   ground(Request),
        statistics(errors, Errors),
        statistics(modules, Modules),
        call_cleanup(once(call(Module:Question, Request, Answer)), note_late_loads(Topic, Errors, Modules)),
        \+ topic_state(_, broken)
    ->  Reply = ["ok", Answer]
    ;   Reply = ["error", "the request has no answer"]
    ).

% A topic loads some of its modules only when a question needs them.
note_late_loads(Topic, Errors, Modules) :-
    ( ( statistics(errors, Errors) ; statistics(modules, Modules) ) -> true ; assertz(topic_state(Topic, broken)) ).

error_reply(error(resource_error(_), _), ["exhausted", null]) :-
    !.
error_reply(Error, ["error", Text]) :-
    format(string(Text), '~W', [Error, [quoted(true), max_depth(8)]]).

topic_module(Topic, Module) :-
    (   topic_state(Topic, State)
    ->  true
    ;   load_topic(Topic, State),
        assertz(topic_state(Topic, State))
    ),
    (   State = loaded(Module),
        \+ topic_state(_, broken)
    ->  true
    ;   throw(sources_do_not_load(Topic))
    ).

% Loading succeeds after a syntax error, with the clause left out. Only the count of errors tells.
load_topic(Topic, State) :-
    module_property(planlog_wire, file(Here)),
    absolute_file_name(Topic, File, [relative_to(Here), extensions([pl]), access(read)]),
    statistics(errors, Before),
    load_files(File, [if(not_loaded), imports([]), optimise(true)]),
    statistics(errors, After),
    (   After =:= Before,
        source_file_property(File, module(Module))
    ->  State = loaded(Module)
    ;   State = broken
    ).
