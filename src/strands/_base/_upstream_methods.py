"""The private methods that each class of strands-agents 1.70.0 calls on its instances, and so lets a subclass override.

A class also has the methods that are listed for its bases here. The table is a record of that release, and does not
change with our code: `overrides.py` leaves out, when it checks, each name that our class has too.
"""

METHODS_BY_CLASS = {
    "A2AAgent": "_get_a2a_client _is_complete_event _send_message",
    "A2AServer": "_get_skills_from_tools _parse_public_url",
    "Agent": """
        _append_continuation_messages _append_messages _convert_prompt_to_messages _end_agent_trace_span
        _enter_invocation _execute_event_loop_cycle _exit_invocation _invoke_async_and_flush _make_agent_stream_terminal
        _metadata _observe_cancellation _redact_last_user_message _redact_user_content _reset_cancel_state
        _resolve_memory_manager _run_loop _should_resume _start_agent_trace_span _start_cancel_watcher
        _try_consume_checkpoint_resume
    """,
    "AgentDelegation": """
        _handle_tool_execution _on_after_tool_call _on_after_tools _on_before_model_call _on_before_tools
    """,
    "AgentSkills": """
        _format_skill_response _generate_skills_xml _list_skill_resources _load_skill_paths _on_before_invocation
        _resolve_skills _set_state_field _skills_for _track_activated_skill
    """,
    "AnthropicModel": """
        _api_version _attach_cache_control _auto_caching_unsupported _compact _format_citation
        _format_request_message_content _format_request_messages _format_request_params _format_summary
        _format_system_prompt _format_tool_choice _known_max_tokens _log_server_tool_block _manage_cache_points
        _record_rejected_mechanism _request_with_drop_block _resolve_deprecated_cache_tools _resolve_max_tokens
        _resolve_tools_cache _section_ttls _structured_output_mechanism _validate_anthropic_tools _with_beta
    """,
    "BedrockModel": """
        _apply_system_cache_ttl _build_deprecated_cache_tools_point _build_tools_cache_point _cache_points_refused
        _cache_strategy _client_supports_native_output _converse _converse_structured_output
        _find_detected_and_blocked_policy _find_last_user_text_message_index _format_bedrock_messages
        _format_request_message_content _generate_redaction_events _get_additional_request_fields _handle_location
        _honor_placed_cache_point _inject_cache_point _inject_nova_cache_points _limits_cache_points _names_anthropic
        _rejects_reasoning_block _section_ttls _send_request _send_with_cache_point_fallback _separate_tool_result_turns
        _should_cache_system _should_convert_json_to_text _should_include_tool_result_status
        _should_redact_guardrail_content _stream _structured_output_request _supported_ttl _tag_reasoning
        _takes_gpt_cache_points
    """,
    "BedrockNovaSonicModel": """
        _build_initialization_events _build_tool_configuration _complete_response _convert_nova_event _end_audio_input
        _get_audio_metadata_for_logging _get_connection_end_event _get_connection_start_event _get_content_end_event
        _get_message_history_events _get_prompt_end_event _get_prompt_start_event _get_system_prompt_events
        _get_text_content_start_event _get_text_input_event _get_tool_content_start_event _get_tool_result_event
        _log_event_type _resolve_audio_config _send_audio_content _send_message _send_nova_events _send_text_content
        _send_tool_result _send_tool_result_after_restart _start_audio_connection
    """,
    "CedarAuthorization": "_counts_for _decrement_call_count _increment_call_count",
    "ConcurrentToolExecutor": "_task",
    "ContextInjector": "_inject _render _wrote",
    "ContextManager": "_archive_for _backfill_archive _init_agent_state _run_strategies _warn_if_ambiguous",
    "ContextOffloader": """
        _decode_full_content _handle_tool_result _on_before_model_call _refresh_eviction_cycle _resolve_storage
        _slice_preview _storage_for_agent _track_stored_cycle
    """,
    "ConversationManager": "_on_before_model_call_threshold",
    "DecoratedFunctionTool": "_wrap_tool_result",
    "DogwoodAuthorization": """
        _context_of _declares_context_group _declares_principal_type _event_fields _timestamp _widen_decimals
    """,
    "FileSessionManager": """
        _default_storage_dir _get_agent_path _get_message_path _get_multi_agent_path _get_session_path _read_file
        _write_file
    """,
    "FileStorage": """
        _artifact_path _ensure_sandbox_metadata _extension_for _load_metadata _refuse_metadata_link
        _refuse_sandbox_metadata_link _resolve_from_path _resolve_reference _save_metadata
    """,
    "FunctionToolMetadata": """
        _clean_pydantic_schema _create_input_model _extract_annotated_metadata _extract_description_from_docstring
        _is_special_parameter _validate_signature
    """,
    "GeminiModel": """
        _format_chunk _format_message_stop _format_request _format_request_config _format_request_content
        _format_request_content_part _format_request_tools _format_tool_choice _format_tool_result _get_client
        _validate_gemini_tools
    """,
    "GenAIPricesEstimator": "_emit_estimate _estimate _estimate_model _event_after_call _find_price",
    "GoalLoop": "_build_validator",
    "GoogleGeminiLiveModel": """
        _has_model_output _send_blocks _send_delta _to_google_function_response _to_google_history _to_google_input
        _to_google_session_config _to_google_tool _to_strands_audio_events _to_strands_events
        _to_strands_input_start_event _to_strands_input_start_events _to_strands_input_stop_event
        _to_strands_input_transcript_events _to_strands_output_transcript_events _to_strands_response_stop_events
        _to_strands_text_events _to_strands_text_stop_event _to_strands_token_details _to_strands_tool_use_events
        _to_strands_usage_event
    """,
    "Graph": """
        _accumulate_metrics _activate_interrupt _build_node_input _build_result _compute_pending_sources
        _compute_ready_nodes_for_resume _execute_graph _execute_node _execute_nodes_parallel _find_newly_ready_nodes
        _from_dict _handle_node_timeout _is_edge_traversable _is_node_ready_for_resume _is_node_ready_with_conditions
        _node_position _sorted_node_ids _stream_node_to_queue _validate_graph
    """,
    "GraphBuilder": "_validate_graph",
    "HookRegistry": "_validate_event_type_list",
    "HumanInTheLoop": """
        _decide_ask_response _is_trust_response _requires_approval _resolve_classifier _resolve_mode _trust_tool
        _trusted_tools
    """,
    "InMemoryStorage": "_bind _evict",
    "LiteLLMModel": """
        _accepts_prompt_cache_key _acompletion_for_structured_output _apply_proxy_prefix _backend
        _drop_rejected_cache_key _extract_thought_signature _format_cacheable_message _format_cacheable_messages
        _format_marking_tool_results _handle_non_streaming_response _handle_streaming_response _process_choice_content
        _process_tool_calls _structured_output_using_response_schema _structured_output_using_tool _takes_cache_points
    """,
    "LlamaAPIModel": """
        _format_request_message_content _format_request_message_tool_call _format_request_messages
        _format_request_tool_message
    """,
    "LlamaCppModel": """
        _format_chunk _format_message_content _format_messages _format_request _format_tool_call _format_tool_message
    """,
    "LocalFileStorage": "_list_keys_host _list_keys_sandbox _path_for _walk_sandbox",
    "MCPClient": """
        _async_background_thread _await_mcp_call _background_task _call_tool_as_task_and_poll_async
        _call_tool_with_task_and_poll_async _call_tool_with_task_once_async _can_reconnect _cancel_task_async
        _cancel_tool_call _check_session_for_tool_call _complete_v2_task _create_call_tool_coroutine
        _create_task_error_result _create_v2_task _drain_background_cleanup_tasks _drain_tools_refresh_tasks
        _fulfill_task_input _fulfill_v2_input_requests _get_task_async _get_task_config _handle_session_message
        _handle_tool_execution_error _handle_tool_result _handle_tools_changed _has_server_task_support
        _invoke_on_background_thread _is_session_active _is_session_lost_error _is_session_ready
        _is_session_terminated_error _is_tasks_enabled _list_all_tools_sync _log_debug_with_thread _matches_patterns
        _reconcile_v2_task_state _reconnect _record_v2_task_handle _refresh_loaded_tools _require_v2_task_lifecycle
        _resolve_v2_terminal_state _should_include_tool_with_filters _should_use_task _start _start_with_backoff _stop
        _track_background_cleanup_task _update_task_async
    """,
    "MemoryManager": """
        _add_swallow _build_tools _create_add_tool _create_search_tool _default_injection_format _init_extraction
        _init_injection _init_stores _make_fire _provide_memory_context _resolve_add_tool_stores
        _resolve_injection_query _resolve_named_stores _resolve_tool_targets _schedule_background
    """,
    "MistralModel": """
        _content_events _content_parts _format_request_message_content _format_request_message_tool_call
        _format_request_messages _format_request_tool_message _handle_non_streaming_response
    """,
    "ModelRetryStrategy": "_handle_after_invocation _handle_after_model_call _reset_retry_state",
    "ModelRouter": """
        _advance _ask _clear_state _on_model_result _open _resolve _routing_context _routing_context_from_agent
        _select_model _selection_middleware _state_key _strategy_name _validated
    """,
    "MultiAgentBase": """
        _clear_interrupts _commit_active_interval _execution_time_with_active_interval _parse_trace_attributes
    """,
    "OllamaModel": "_format_request_message_contents _format_request_messages",
    "OpenAILiveModel": """
        _receive _send_blocks _send_delta _to_openai_response_function_call_output _to_openai_response_items
        _to_openai_session_audio _to_openai_session_config _to_openai_session_delegation _to_openai_session_input
        _to_strands_audio_delta_event _to_strands_connection_start_event _to_strands_connection_stop_event
        _to_strands_error _to_strands_events _to_strands_response_events _to_strands_response_start_event
        _to_strands_response_stop_event _to_strands_text_delta_event _to_strands_text_stop_event _to_strands_tool_use
        _to_strands_transcript_delta_event _to_strands_usage_event
    """,
    "OpenAIModel": """
        _belongs_in_user_message _format_non_streaming_response _format_regular_messages _format_request_tool_choice
        _format_system_messages _get_client _resolve_client_args _routing_cache_config _split_tool_message_media
        _stream_deferred_content _stream_switch_content _stream_text_content _stream_tool_fragment
    """,
    "OpenAIRealtimeModel": """
        _add_conversation_history _build_session_config _complete_response _convert_openai_event _convert_token_details
        _convert_tools_to_openai_format _convert_usage_metadata _flush_response_request _resolve_audio_config
        _send_audio_content _send_event _send_input_item _send_message _send_tool_result
    """,
    "OpenAIResponsesModel": """
        _append_dynamic_content _capture_reasoning _format_cacheable_request_messages _format_chunk
        _format_reasoning_item _format_request _format_request_message_content _format_request_message_tool_call
        _format_request_messages _format_request_system_prompt _format_request_tool_choice _format_request_tool_message
        _get_client _last_cacheable_part _move_new_fields_to_extra_body _normalize_tool_outputs _resolve_client_args
        _stream_switch_content _without_rejected_reasoning
    """,
    "Plugin": "_tools_for",
    "RepositorySessionManager": "_fix_broken_tool_use _prune_held_records",
    "S3SessionManager": """
        _get_agent_path _get_message_path _get_multi_agent_path _get_session_path _read_s3_object _write_s3_object
    """,
    "S3Storage": "_get_client _list_sync",
    "SageMakerAIModel": """
        _belongs_in_user_message _format_non_streaming_response _format_regular_messages _format_request_tool_choice
        _format_system_messages _get_client _invoke_endpoint _resolve_client_args _routing_cache_config
        _split_tool_message_media _stream_deferred_content _stream_switch_content _stream_text_content
        _stream_tool_fragment
    """,
    "SlidingWindowConversationManager": """
        _find_oldest_message_with_tool_results _find_tool_pair_trim_point _on_before_model_call _truncate_tool_results
    """,
    "SnapshotSessionManager": """
        _capture _delete_archive_data _get_multi_agent_save_lock _include_archive_data _init_multi_agent
        _initialize_async _on_after_invocation _on_after_multi_agent_invocation _on_after_node_call
        _on_before_multi_agent_invocation _on_bidi_message_changed _on_bidi_stop_or_restart _on_message_added
        _resolved_storage _restore _restore_archive_data _restore_multi_agent _save_immutable_and_latest _save_latest
        _save_multi_agent_latest _save_on_completion
    """,
    "SteeringHandler": "_handle_model_steering_action _handle_tool_steering_action",
    "StrandsA2AExecutor": """
        _acquire_context_agent _capture_state _convert_a2a_parts_to_content_blocks _evict_excess_contexts
        _execute_streaming _extract_interrupt_responses _get_file_format_from_mime_type _get_file_type_from_mime_type
        _handle_agent_result _handle_interrupt_result _handle_streaming_event _normalize_mime_type _restore_state
        _run_with_context_agent _run_with_shared_agent _stream_agent _strip_file_extension _validate_interrupt_resume
    """,
    "StrandsTelemetry": "_initialize_tracer",
    "StructuredOutputTool": "_get_tool_spec",
    "SummarizingConversationManager": """
        _adjust_split_point_for_tool_pairs _generate_summary _generate_summary_with_agent _generate_summary_with_model
        _on_after_model_call_reset_budget _summarize_oldest
    """,
    "Swarm": """
        _accumulate_metrics _activate_interrupt _build_node_input _build_result _create_handoff_tool _execute_node
        _execute_swarm _from_dict _handle_handoff _initial_node _inject_swarm_tools _reset_for_fresh_run
        _rollback_uncommitted_turn _setup_swarm _stream_with_timeout _validate_swarm
    """,
    "Todos": "_reminder_due _render_reminder _shows_list",
    "ToolExecutor": "_execute _execute_background _stream",
    "ToolRegistry": "_scan_module_for_tools _update_tool_config",
    "Tracer": """
        _add_event _add_event_messages _add_optional_usage_and_metrics_attributes _add_system_prompt_event
        _build_memory_span_attributes _compile_unredacted_patterns _construct_tool_definitions _end_span
        _get_common_attributes _get_event_name_for_message _is_attribute_unredacted _map_content_blocks_to_otel_parts
        _map_content_blocks_to_stable_format _parse_semconv_opt_in _reasoning_text _redact
        _serialized_system_instructions _start_span _system_prompt_content_blocks
    """,
    "WriterModel": """
        _format_request_message_contents _format_request_message_contents_vision _format_request_message_tool_call
        _format_request_messages _format_request_tool_message _get_client
    """,
}
